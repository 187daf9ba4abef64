package managed

import (
	"cmp"
	"encoding/json"
	"path"
	"strconv"

	"github.com/keyferry/keyferry/api/crossplane/common"
	smv1 "github.com/keyferry/keyferry/api/crossplane/secretmanager/v1alpha1"
	"github.com/keyferry/keyferry/internal/store/driver"
)

const (
	// historyAnnotation is no status field, so that it survives a restore
	// and changes in one write with the external name.
	historyAnnotation = "keyferry.io/versions"
	// maxRemembered bounds the lists of a history. A version that drops out is never retired.
	maxRemembered = 1000
)

var versionName = driver.Pattern(`^` + secretPattern + `/versions/[1-9][0-9]{0,17}$`)

// history is what a SecretVersion knows of its versions. It holds nothing derived from a value.
type history struct {
	// Secret is forProvider.secret as it was last checked.
	Secret string `json:"secret,omitempty"`
	// SecretCreated tells the secret from a later one of the same name, whose numbers start again.
	SecretCreated string `json:"secretCreated,omitempty"`
	// Current is the name of the version that the object stands for.
	Current string `json:"current,omitempty"`
	// Given is the external name that came from outside. Git may apply it again, long after it was superseded.
	Given string `json:"given,omitempty"`
	// Made and Disabled are the versions that the object added and has not destroyed.
	Made     []int64 `json:"made,omitempty"`
	Disabled []int64 `json:"disabled,omitempty"`
	// Adding is the lowest number that an add in progress can get.
	Adding int64 `json:"adding,omitempty"`

	// inherited says that Crossplane made Current.
	inherited bool
}

func readHistory(object *smv1.SecretVersion) history {
	var found history
	external, seen := object.Annotations[common.AnnotationExternalName], object.Status.AtProvider.Name
	if json.Unmarshal([]byte(object.Annotations[historyAnnotation]), &found) != nil {
		// Crossplane could not import a version, so one in its status is one that it made.
		inherited := !object.Status.Imported && seen != "" && cmp.Or(external, seen) == seen
		return history{Current: cmp.Or(external, seen), Given: external, inherited: inherited}
	}
	if external == "" || external == found.Current || (external == found.Given && found.Current != "") {
		return found
	}
	if secretOf(external) != secretOf(found.Current) {
		found = history{}
	}
	found.Current, found.Given, found.Adding = external, external, 0
	return found
}

func (h history) writeTo(object *smv1.SecretVersion) {
	h.Made = h.Made[max(0, len(h.Made)-maxRemembered):]
	h.Disabled = h.Disabled[max(0, len(h.Disabled)-maxRemembered):]
	text, _ := json.Marshal(h)
	annotate(&object.ObjectMeta, historyAnnotation, string(text))
	annotate(&object.ObjectMeta, common.AnnotationExternalName, h.Current)
}

// superseded lists the versions that a policy has yet to deal with.
func (h history) superseded(policy smv1.SupersededVersions) (numbers []int64) {
	var candidates []int64
	switch policy {
	case smv1.SupersededDisable:
		candidates = h.Made
	case smv1.SupersededDestroy:
		candidates = append(append(candidates, h.Disabled...), h.Made...)
	}
	for _, number := range candidates {
		if number < numberOf(h.Current) {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

func secretOf(version string) string { return path.Dir(path.Dir(version)) }

func numberOf(version string) int64 {
	number, _ := strconv.ParseInt(path.Base(version), 10, 64)
	return number
}
