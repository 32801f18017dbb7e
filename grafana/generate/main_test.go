//go:build full

package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/grafana/grafana-foundation-sdk/go/bargauge"
	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/table"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
	"github.com/grafana/grafana-foundation-sdk/go/trend"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return strings.ReplaceAll(string(content), "\r", "")
}

func TestTheCommittedDashboardsAreCurrent(t *testing.T) {
	files, err := generate()
	must(t, err)
	for name, content := range files {
		if read(t, filepath.Join(folder, name)) != string(content) {
			t.Errorf("%s is out of date: run go generate -tags full ./grafana/generate", name)
		}
	}
	if committed, _ := os.ReadDir(folder); len(committed) != len(files) {
		t.Errorf("%d files are committed, and %d generated", len(committed), len(files))
	}
}

// schema is a type that the SDK generated from Grafana's schema.
type schema interface {
	UnmarshalJSONStrict([]byte) error
	Validate() error
}

// fits refuses unknown and missing keys, wrong types, and values out of range.
func fits(content []byte, into schema) error {
	err := into.UnmarshalJSONStrict(content)
	// On valid input, the SDK returns an empty list that is not nil.
	if list := (cog.BuildErrors{}); errors.As(err, &list) && len(list) == 0 {
		err = nil
	}
	return errors.Join(err, into.Validate())
}

func fitsGrafana(content string) error {
	var board struct {
		Panels []struct {
			Type        string
			Options     json.RawMessage
			Targets     []json.RawMessage
			FieldConfig struct {
				Defaults struct{ Custom json.RawMessage }
			}
		}
	}
	errs := []error{json.Unmarshal([]byte(content), &board), fits([]byte(content), &dashboard.Dashboard{})}
	for _, panel := range board.Panels {
		options := map[string]schema{
			"trend": &trend.Options{}, "timeseries": &timeseries.Options{}, "stat": &stat.Options{},
			"bargauge": &bargauge.Options{}, "table": &table.Options{},
		}[panel.Type]
		var custom schema = &timeseries.FieldConfig{}
		if panel.Type == "table" {
			custom = &table.FieldConfig{}
		}
		errs = append(errs, fits(panel.Options, options), fits(panel.FieldConfig.Defaults.Custom, custom))
		for _, target := range panel.Targets {
			errs = append(errs, fits(target, &prometheus.Dataquery{}))
		}
	}
	return errors.Join(errs...)
}

func TestTheDashboardsFitGrafanasSchema(t *testing.T) {
	files, err := generate()
	must(t, err)
	for name, content := range files {
		if err := fitsGrafana(string(content)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	for _, key := range []string{"refresh", "gridPos", "xField", "spanNulls", "legendFormat"} {
		if fitsGrafana(strings.Replace(string(files["run.json"]), `"`+key+`"`, `"misspelt"`, 1)) == nil {
			t.Errorf("a misspelt %s went unseen", key)
		}
	}
}
