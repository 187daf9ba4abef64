package metrics

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
)

// perObject is a family with series for each object.
type perObject struct {
	Family
	// only, if set, is the one kind that has it.
	only    string
	samples func(object) []sample
}

type sample struct {
	value float64
	// labels follow the name and the namespace.
	labels []string
}

const externalSecret = "externalsecret"

var familiesPerObject = []perObject{
	{statusCondition, "", func(o object) []sample {
		if o.ready == "" {
			return nil
		}
		return []sample{o.readyIs(corev1.ConditionFalse), o.readyIs(corev1.ConditionTrue)}
	}},
	{reconcileDuration, "", func(o object) []sample { return sampleIf(true, float64(o.duration)) }},
	{syncCallErrors, externalSecret, func(o object) []sample { return sampleIf(true, float64(o.errs)) }},
	{syncCalls, externalSecret, func(o object) []sample { return sampleIf(true, float64(o.runs)) }},
	{certificateExpiring, externalSecret, func(o object) []sample { return sampleIf(o.hasCertificate, one(o.expiring)) }},
	{expiry, "", func(o object) []sample { return sampleIf(o.expiry > 0, float64(o.expiry)) }},
	{lastSync, "", func(o object) []sample { return sampleIf(o.lastSync > 0, float64(o.lastSync)) }},
}

func (o object) readyIs(status corev1.ConditionStatus) sample {
	return sample{value: one(o.ready == status), labels: []string{esv1.ConditionReady, string(status)}}
}

func sampleIf(present bool, value float64) []sample {
	if !present {
		return nil
	}
	return []sample{{value: value}}
}

func one(set bool) float64 {
	if set {
		return 1
	}
	return 0
}

func (k *Kind) sortedKeys() []types.NamespacedName {
	k.mu.Lock()
	keys := slices.AppendSeq(make([]types.NamespacedName, 0, len(k.objects)), maps.Keys(k.objects))
	k.mu.Unlock()
	slices.SortFunc(keys, func(a, b types.NamespacedName) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Namespace, b.Namespace))
	})
	return keys
}

func (k *Kind) figuresOf(key types.NamespacedName) (object, bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if known := k.objects[key]; known != nil {
		return *known, true
	}
	return object{}, false
}

// piece returns a family with the series of a few objects.
func (k *Kind) piece(family perObject, keys []types.NamespacedName) *dto.MetricFamily {
	var further []string
	for _, label := range k.shared.extended {
		further = append(further, labelName.Replace(label))
	}
	desc, valueType := family.descOf(k.name, further), prometheus.GaugeValue
	if family.Type == "counter" {
		valueType = prometheus.CounterValue
	}
	piece := &dto.MetricFamily{Name: new(family.nameFor(k.name)), Help: &family.Help, Type: valueType.ToDTO()}
	for _, key := range keys {
		known, exists := k.figuresOf(key)
		if !exists {
			continue
		}
		for _, each := range family.samples(known) {
			labels, metric := slices.Concat([]string{key.Name, key.Namespace}, each.labels, known.extended), &dto.Metric{}
			// A constant of these types always writes.
			_ = prometheus.MustNewConstMetric(desc, valueType, each.value, labels...).Write(metric)
			piece.Metric = append(piece.Metric, metric)
		}
	}
	return piece
}

var labelName = strings.NewReplacer(".", "_", "/", "_", "-", "_")

// objectsPerPiece bounds what a scrape holds in memory. A registry would gather all at once, at 3 KiB an object.
const objectsPerPiece = 256

// pieces yields the series of all objects. Pieces of the same name follow each other.
func (m *Metrics) pieces() iter.Seq[*dto.MetricFamily] {
	m.mu.Lock()
	kinds := slices.Clone(m.kinds)
	m.mu.Unlock()
	keys := map[*Kind][]types.NamespacedName{}
	for _, kind := range kinds {
		keys[kind] = kind.sortedKeys()
	}
	return func(yield func(*dto.MetricFamily) bool) {
		for _, family := range familiesPerObject {
			for _, kind := range kinds {
				if family.only != "" && family.only != kind.name {
					continue
				}
				for some := range slices.Chunk(keys[kind], objectsPerPiece) {
					if piece := kind.piece(family, some); len(piece.Metric) > 0 && !yield(piece) {
						return
					}
				}
			}
		}
	}
}
