//go:build full

// Command generate writes Grafana's dashboards into ../dashboards. It is a
// program of its own so that sim does not carry Grafana's SDK, and has
// a build tag since that is slow to compile.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

//go:generate go run -tags full .

const folder = "../dashboards"

func main() {
	files, err := generate()
	if err != nil {
		log.Fatal(err)
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(folder, name), content, 0o666); err != nil {
			log.Fatal(err)
		}
	}
}

// generate returns each dashboard by the name of its file.
func generate() (map[string][]byte, error) {
	files := map[string][]byte{}
	for name, builder := range map[string]*dashboard.DashboardBuilder{
		"run.json": runBoard(), "comparison.json": comparisonBoard(), "cluster.json": clusterBoard(),
	} {
		board, err := builder.Build()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		for i, item := range board.Panels {
			item.Panel.Id = new(uint32(i + 1))
		}
		content, err := json.MarshalIndent(board, "", "  ")
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		files[name] = append(content, '\n')
	}
	return files, nil
}
