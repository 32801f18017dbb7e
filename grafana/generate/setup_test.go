//go:build full

package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

func readYAML[T any](t *testing.T, path string) (content T) {
	t.Helper()
	must(t, yaml.Unmarshal([]byte(read(t, filepath.Join("..", path))), &content))
	return content
}

type service struct {
	NetworkMode             string `yaml:"network_mode"`
	Command, Ports, Volumes []string
	Environment             map[string]string
}

func (s service) isOnLoopbackOnly() bool {
	if s.NetworkMode == "host" {
		return slices.Contains(s.Command, "--web.listen-address=127.0.0.1:9090") || s.Environment["GF_SERVER_HTTP_ADDR"] == "127.0.0.1"
	}
	return len(s.Ports) > 0 && !slices.ContainsFunc(s.Ports, func(port string) bool { return !strings.HasPrefix(port, "127.0.0.1:") })
}

func TestComposePublishesOnLoopbackAndMountsWhatExists(t *testing.T) {
	for _, file := range []string{"compose.yaml", "compose.desktop.yaml"} {
		services := readYAML[struct{ Services map[string]service }](t, file).Services
		for _, name := range []string{"prometheus", "grafana"} {
			if !services[name].isOnLoopbackOnly() {
				t.Errorf("%s: %s is not on loopback only", file, name)
			}
			for _, volume := range services[name].Volumes {
				if from, _, _ := strings.Cut(volume, ":"); strings.HasPrefix(from, ".") {
					_, err := os.Stat(filepath.Join("..", from))
					must(t, err)
				}
			}
		}
	}
}

func TestTheDataSourceMatchesTheDashboardsAndTheScrapes(t *testing.T) {
	provided := readYAML[struct {
		Datasources []struct {
			UID      string
			JSONData map[string]string `yaml:"jsonData"`
		}
	}](t, "provisioning/datasources/starling.yaml").Datasources[0]
	interval := readYAML[struct{ Global map[string]string }](t, "prometheus/prometheus.yml").Global["scrape_interval"]
	if provided.UID != *source.Uid || provided.JSONData["timeInterval"] != interval || interval == "" {
		t.Errorf("the data source is %+v, for the uid %s and the interval %s", provided, *source.Uid, interval)
	}
}
