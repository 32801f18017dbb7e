package cli

import (
	"os"
	"path/filepath"
	"testing"
)

// Each folder of testdata/files holds the same data twice: as users have it,
// and clean. Its run.yaml must end with the model of its clean.yaml. So must
// its unclear.yaml, which does not say enough, or else name the cure.
func TestUsersFilesGiveTheModelOfCleanOnes(t *testing.T) {
	cures := map[string]struct {
		code int
		text string
	}{
		"no-header/unclear.yaml":      {exitBadInput, "data.header: false"},
		"images-by-site/unclear.yaml": {exitDone, "data.site: folder"},
	}
	cases, err := filepath.Glob(filepath.Join("testdata", "files", "*", "clean.yaml"))
	if err != nil || len(cases) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, clean := range cases {
		dir := filepath.Dir(clean)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			out := t.TempDir()
			run := func(config string, code int) (folder, log string) {
				folder = filepath.Join(out, filepath.Base(config)+".run")
				_, log = sim(t, code, "-c|"+config+"|-o|"+folder)
				return folder, log
			}
			want, _ := run(clean, exitDone)
			configs, _ := filepath.Glob(filepath.Join(dir, "[ru]*.yaml"))
			if len(configs) == 0 {
				t.Fatal("has no run.yaml or unclear.yaml")
			}
			for _, config := range configs {
				if cure, ok := cures[filepath.Base(dir)+"/"+filepath.Base(config)]; ok {
					_, log := run(config, cure.code)
					contains(t, log, cure.text)
				} else {
					got, _ := run(config, exitDone)
					sameHash(t, got, want)
				}
			}
		})
	}
}

func TestLoneSamplesAreNotedAndCured(t *testing.T) {
	workspace(t)
	const line = "check -c tiny.yaml --set servers=6 --set partition.name=dirichlet --set partition.alpha=1e-6"
	// So small an alpha gives each of the two classes to one server.
	_, log := sim(t, exitDone, line)
	contains(t, log, "of 6 servers a single sample", "partition.min_samples")
	out, _ := sim(t, exitDone, line+" --set partition.min_samples=3")
	contains(t, out, "dirichlet, of 3 to 4 samples")
}

func TestATildeOnTheCommandLineIsHome(t *testing.T) {
	workspace(t)
	home, _ := os.Getwd()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	tilde := "~" + string(filepath.Separator)
	sim(t, exitDone, "-c "+tilde+"tiny.yaml --out="+tilde+"run --set data.path="+tilde+"table.csv")
	read(t, "run")
}
