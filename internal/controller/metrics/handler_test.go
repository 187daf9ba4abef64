package metrics

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// scrape reads the reply with Prometheus's own parser, which refuses a family that is described twice.
func scrape(t *testing.T, m *Metrics, header http.Header) (families []*dto.MetricFamily) {
	t.Helper()
	server := httptest.NewServer(m)
	defer server.Close()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, http.NoBody)
	if header != nil {
		request.Header = header
	}
	reply, err := server.Client().Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	wantsProtobuf := strings.Contains(header.Get("Accept"), "protobuf")
	if format := reply.Header.Get("Content-Type"); strings.HasPrefix(format, "text/plain") == wantsProtobuf {
		t.Errorf("the format is %s", format)
	}
	for decoder := expfmt.NewDecoder(reply.Body, expfmt.ResponseFormat(reply.Header)); ; {
		family := &dto.MetricFamily{}
		if err := decoder.Decode(family); errors.Is(err, io.EOF) {
			return families
		} else if err != nil {
			t.Fatal(err)
		}
		families = append(families, family)
	}
}

func TestAScrapeOfManyPiecesHasEverySeriesOnceInEachFormat(t *testing.T) {
	const objects = 2*objectsPerPiece + 1
	m := New(prometheus.NewPedanticRegistry(), false)
	for _, kind := range []*Kind{m.Kind("externalsecret"), m.Kind("pushsecret")} {
		for i := range objects {
			kind.Observe(&metav1.ObjectMeta{Namespace: "team", Name: fmt.Sprint(i)}, Run{LastSync: time.Unix(1, 0)})
		}
	}
	for name, header := range map[string]http.Header{
		"compressed": nil,
		"plain":      {"Accept": {"*/*"}, "Accept-Encoding": {"identity"}},
		"protobuf":   {"Accept": {string(expfmt.NewFormat(expfmt.TypeProtoDelim))}},
	} {
		counts, distinct := map[string]int{}, map[string]bool{}
		for _, family := range scrape(t, m, header) {
			for _, metric := range family.GetMetric() {
				counts[family.GetName()]++
				distinct[fmt.Sprint(family.GetName(), metric.GetLabel())] = true
			}
		}
		if counts[lastSync.Name] != 2*objects || counts[syncCalls.Name] != objects || len(distinct) != 6*objects {
			t.Errorf("%s: %d distinct series: %v", name, len(distinct), counts)
		}
	}
}
