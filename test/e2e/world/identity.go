package world

// identity returns the kubeconfig that the operator runs with, and the arguments of `keyferry run`.
func (w *World) identity() (kubeconfig string, args []string, err error) {
	return w.Cluster.Kubeconfig, w.Options.OperatorArgs, nil
}
