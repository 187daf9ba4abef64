package store

// TimerGroup returns the schedule.Policy.Group of the objects that read a store. It is empty
// unless one call gives all of the store or many of its keys, so that they gain by refreshing together.
func (p *Pool) TimerGroup(definition Definition) string {
	settings, err := p.Settings(definition)
	if err != nil || (!settings.Service().ReadsWhole && settings.Service().BatchSize == 0) {
		return ""
	}
	return definition.Namespace + "/" + definition.Name
}
