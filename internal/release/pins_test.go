//go:build full

package release_test

import (
	"crypto/sha256"
	"encoding/csv"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/starling-fl/starling"
)

var record = flag.Bool("record", false, "add what testdata lacks; never changes what it has")

const (
	pinsFile   = "testdata/pins.tsv"
	pinsHeader = "algorithm/variant/fault/attack/defense\tstatus\tparams_sha256\tbytes_sent\tmessages_sent\tvirtual_seconds\ttables"
)

// A pinTable has the rest of each row of pinsFile by its first cell.
type pinTable map[string]string

func TestPins(t *testing.T) {
	pins, cases := readPins(t), allCases()
	if *record {
		recordPins(t, pins, cases)
		return
	}
	if len(pins) != len(cases) {
		t.Fatalf("%s has %d rows for %d cases; -record adds rows, and no case may be dropped", pinsFile, len(pins), len(cases))
	}
	for _, c := range cases {
		t.Run(c.name(), func(t *testing.T) {
			t.Parallel()
			want := pins[c.name()]
			got, err := outcome(t, c)
			if hasIdleDefense(c, err) {
				c.defense = none
				got, err = outcome(t, c)
			}
			if portable(got) != portable(want) && !isWithdrawn(c, err) {
				t.Errorf("\n     %s\ngot  %s\nwant %s\nerror: %v\nsim --set '%s'",
					strings.SplitN(pinsHeader, "\t", 2)[1], got, want, err, strings.Join(c.settings(), "' --set '"))
			}
		})
	}
}

// hasIdleDefense reports the refusal of a defence under cfl. The release ignored it, so the pin holds without it.
func hasIdleDefense(c pinCase, err error) bool {
	return c.algorithm.name == "cfl" && c.attack.name != none.name && err != nil && strings.Contains(err.Error(), "would stop no attack")
}

// isWithdrawn reports a defence under afl that the attack went round. The release gave it a score, which misled.
func isWithdrawn(c pinCase, err error) bool {
	return c.algorithm.name == "afl" && c.defense.name != none.name && c.attack.name != none.name && err != nil && strings.Contains(err.Error(), "would corrupt it")
}

// portable drops the digest of the tables on other CPUs than the one that recorded
// it: rounds.csv has means by gonum, which sums in another order on amd64.
func portable(pin string) string {
	if last := strings.LastIndex(pin, "\t"); last >= 0 && runtime.GOARCH != "amd64" {
		return pin[:last]
	}
	return pin
}

func readPins(t *testing.T) pinTable {
	pins := pinTable{}
	for _, line := range readLines(t, pinsFile)[1:] {
		name, pin, _ := strings.Cut(line, "\t")
		pins[name] = pin
	}
	return pins
}

func recordPins(t *testing.T, pins pinTable, cases []pinCase) {
	var lock sync.Mutex
	var added []string
	t.Cleanup(func() { appendLines(t, pinsFile, added) })
	for _, c := range cases {
		if _, pinned := pins[c.name()]; pinned {
			continue
		}
		t.Run(c.name(), func(t *testing.T) {
			t.Parallel()
			pin, err := outcome(t, c)
			t.Log(pin, err)
			lock.Lock()
			defer lock.Unlock()
			added = append(added, c.name()+"\t"+pin)
		})
	}
}

// outcome runs c, and returns its row of the table with the run's own error.
func outcome(t *testing.T, c pinCase) (string, error) {
	result, err := starling.Run(t.Context(), "", starling.Options{Set: c.settings(), Out: filepath.Join(t.TempDir(), "run")})
	switch {
	case result.Dir == "":
		return "refused", err
	case result.Status == "diverged":
		return result.Status, err
	case err != nil:
		t.Fatal(err)
	}
	var summary struct {
		Bytes    int64           `json:"bytes_sent"`
		Messages int64           `json:"messages_sent"`
		Virtual  json.RawMessage `json:"virtual_seconds"`
	}
	if err := json.Unmarshal(readFile(t, filepath.Join(result.Dir, "summary.json")), &summary); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("%s\t%.16s\t%d\t%d\t%s\t%.6x",
		result.Status, result.ParamsSHA256, summary.Bytes, summary.Messages, summary.Virtual, digestTables(t, result.Dir)), nil
}

// pinnedColumns are the released columns, less those of real time.
var pinnedColumns = map[string]string{
	"rounds.csv": "round train_loss train_accuracy test_loss test_accuracy consensus_error samples_trained messages_sent bytes_sent " +
		"virtual_seconds validation_loss validation_accuracy",
	"servers.csv": "round server train_loss train_accuracy test_loss test_accuracy consensus_error centrality samples_trained " +
		"messages_sent bytes_sent virtual_seconds",
	"weights.csv":    "round server neighbor weight",
	"exclusions.csv": "round actor excluded reason",
}

// digestTables finds columns by name, so that a new one changes no digest.
func digestTables(t *testing.T, dir string) []byte {
	digest := sha256.New()
	for _, file := range slices.Sorted(maps.Keys(pinnedColumns)) {
		text, err := os.ReadFile(filepath.Join(dir, file))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		rows, parseErr := csv.NewReader(strings.NewReader(string(text))).ReadAll()
		if err := errors.Join(err, parseErr); err != nil || len(rows) == 0 {
			t.Fatalf("%s has %d rows: %v", file, len(rows), err)
		}
		for name := range strings.FieldsSeq(pinnedColumns[file]) {
			if column := slices.Index(rows[0], name); column >= 0 {
				for _, row := range rows[1:] {
					fmt.Fprintln(digest, file, name, row[column])
				}
			}
		}
	}
	return digest.Sum(nil)
}
