//go:build unix && full

package trials_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/starling-fl/starling/internal/runfolder"
)

func TestWorkersGiveEveryTaskTheScoresOfOneProcess(t *testing.T) {
	t.Parallel()
	two := workers(t, 2, "plain")
	for task, user := range map[string]string{
		"regression": `{"x": [1, 2, 3, 4, 5], "y": [[1, 0], [2, 1], [2, 3], [5, 2], [4, 4]]}`,
		"next-token": `{"x": ["ab", "bc", "ca", "aa", "cb"], "y": ["c", "a", "b", "a", "a"]}`,
	} {
		path := filepath.Join(t.TempDir(), "all.json")
		must(t, os.WriteFile(path, fmt.Appendf(nil, `{"user_data": {"a": %s, "b": %[1]s, "c": %[1]s}}`, user), 0o600))
		sets := []string{fmt.Sprintf("data={name: leaf, path: '%s', task: %s, test: 0.4}", path, task)}
		dirs := [...]string{held(t, append(sets, on(two...))...).exits(0).out, alone(t, sets...)}
		same(t, dirs[0], dirs[1])
		var scores [len(dirs)]string
		for i, dir := range dirs {
			run, err := runfolder.ReadOutline(dir)
			must(t, err)
			if scores[i] = fmt.Sprint(run.Rounds[3].Scores, run.Summary.Scores, run.Summary.Sites); len(run.Summary.Scores) == 0 {
				t.Errorf("%s has no scores", task)
			}
		}
		if scores[0] != scores[1] {
			t.Errorf("the cluster gives\n%s\nand one process\n%s", scores[0], scores[1])
		}
	}
}
