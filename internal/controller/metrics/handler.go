package metrics

import (
	"bytes"
	"compress/gzip"
	"io"
	"iter"
	"net/http"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
)

var formats = []expfmt.Format{
	expfmt.NewFormat(expfmt.TypeTextPlain), expfmt.NewFormat(expfmt.TypeProtoDelim),
	expfmt.NewFormat(expfmt.TypeProtoText), expfmt.NewFormat(expfmt.TypeProtoCompact),
}

// ServeHTTP answers a scrape with the registry's series, and then those of each object as they are made.
func (m *Metrics) ServeHTTP(reply http.ResponseWriter, request *http.Request) {
	registered, err := m.registry.Gather()
	if err != nil {
		http.Error(reply, "could not gather the metrics: "+err.Error(), http.StatusInternalServerError)
		return
	}
	format, out := expfmt.NegotiateAccept(request.Header, formats...), io.Writer(reply)
	reply.Header().Set("Content-Type", string(format))
	if strings.Contains(request.Header.Get("Accept-Encoding"), "gzip") {
		reply.Header().Set("Content-Encoding", "gzip")
		compressed, _ := gzip.NewWriterLevel(reply, gzip.BestSpeed) // The level is valid.
		defer compressed.Close()
		out = compressed
	}
	// A failure means that the scraper has gone.
	if write(out, format, slices.Values(registered)) == nil {
		_ = write(out, format, m.pieces())
	}
}

func write(out io.Writer, format expfmt.Format, families iter.Seq[*dto.MetricFamily]) error {
	var text bytes.Buffer
	encoder, last := expfmt.NewEncoder(&text, format), ""
	for family := range families {
		if err := encoder.Encode(family); err != nil {
			return err
		}
		// The text format allows a family's HELP and TYPE lines only once.
		if family.GetName() == last && format.FormatType() == expfmt.TypeTextPlain {
			_, _ = text.ReadBytes('\n')
			_, _ = text.ReadBytes('\n')
		}
		if _, err := text.WriteTo(out); err != nil {
			return err
		}
		last = family.GetName()
	}
	return nil
}
