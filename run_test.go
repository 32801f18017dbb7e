package starling_test

import (
	"strings"
	"testing"

	"github.com/starling-fl/starling"
)

func TestRunLogsItsNotes(t *testing.T) {
	var log strings.Builder
	_, err := starling.Run(t.Context(), "configs/ring.yaml", starling.Options{
		Set: []string{"rounds=1", "algorithm=fedavg", "model={name: mlp, hidden: [4]}"}, Out: t.TempDir(), Log: &log,
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"no use for topology", "training samples unused"} {
		if !strings.Contains(log.String(), want) {
			t.Errorf("the log lacks %q:\n%s", want, &log)
		}
	}
}
