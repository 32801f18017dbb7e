package release_test

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestGoAPIOnlyGrows(t *testing.T) {
	if !*full {
		t.Skip("asks the go command for every package; needs -full")
	}
	const file = "testdata/api.txt"
	current := describeAPI(publicPackages(t))
	checkGrowth(t, file, current.respell(readLines(t, file)), current.respell(current.facts))
}

// publicPackages loads the packages that a user can import.
func publicPackages(t *testing.T) []*types.Package {
	list := exec.CommandContext(t.Context(), "go", "list", "-deps", "-export", "-f",
		"{{if .GoFiles}}{{.ImportPath}}\t{{.Name}}\t{{.Export}}\n{{end}}", module+"/...")
	list.Stderr = os.Stderr
	listing, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	exports, public := map[string]string{}, []string{}
	for line := range strings.Lines(string(listing)) {
		cells := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		exports[cells[0]] = cells[2]
		if isPublic(cells[0]) && cells[1] != "main" {
			public = append(public, cells[0])
		}
	}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	packages := make([]*types.Package, len(public))
	for i, path := range public {
		if packages[i], err = compiled.Import(path); err != nil {
			t.Fatal(err)
		}
	}
	return packages
}

const (
	sampleInternal = `package impl
type Registry struct{ rules []string }
func (*Registry) Add(name string, s Settings) {}
type Settings struct{ n int }
func (Settings) Decode(into any) error { return nil }
type Worker interface{ Work() }`
	samplePublic = `package starling
import "` + module + `/internal/impl"
type Registry = impl.Registry
type Settings = impl.Settings
const Limit = 3
var Default Options
type Options struct{ Out string; hidden }
type hidden struct{ Depth int }
func (hidden) Promoted() {}
type Rule interface{ Weigh() }
type Sealed interface{ seal() }
func (Options) seal() {}
func Run(file string, w impl.Worker, more ...int) *Options { return nil }
func Peek() secret { return secret{} }
type secret struct{ Shown bool }`
)

func TestTheAPICheckTellsBreaksFromGrowth(t *testing.T) {
	before := sampleAPI(t, strings.NewReplacer())
	for _, edit := range []struct {
		old, replacement string
		breaks           bool
	}{
		{"func Run(", "func Start(", true},
		{"more ...int", "more []int", true},
		{"Limit = 3", "Limit = 4", true},
		{"var Default Options", "var Default *Options", true},
		{"Out string", "Out any", true},
		{"Depth int", "Depth int; notes []string", true},
		{"Depth int", "depth int", true},
		{"(hidden) Promoted", "(*hidden) Promoted", true},
		{"Weigh()", "Weigh(); Reset()", true},
		{"Weigh()", "Weigh(); reset()", true},
		{"func (Options) seal() {}", "", true},
		{"Shown bool", "Shown int", true},
		{"(*Registry) Add(", "(*Registry) Put(", true},
		{"Decode(into any)", "Decode(into *int)", true},
		{"n int", "n func()", true},
		{"type Settings = impl.Settings", "", true},
		{"file string", "path string", false},
		{"Out string", "Out string; In int", false},
		{"interface{ seal() }", "interface{ seal(); Promoted() }", false},
		{"(*Registry) Add(", "(Registry) Add(", false},
		{"const Limit", "type Worker = impl.Worker\ntype Choices = Options\nconst Limit", false},
		{"type Rule interface", "type Rule = Weigher\ntype Weigher interface", false},
	} {
		after := sampleAPI(t, strings.NewReplacer(edit.old, edit.replacement))
		if lost := lacking(after.respell(before.respell(before.facts)), after.respell(after.facts)); (len(lost) > 0) != edit.breaks {
			t.Errorf("%q to %q lost %q", edit.old, edit.replacement, lost)
		}
	}
}

// samplePackages is an importer of packages that were checked already.
type samplePackages map[string]*types.Package

func (s samplePackages) Import(path string) (*types.Package, error) { return s[path], nil }

func sampleAPI(t *testing.T, edit *strings.Replacer) *api {
	packages, files := samplePackages{}, token.NewFileSet()
	for _, p := range []struct{ path, source string }{{module + "/internal/impl", sampleInternal}, {module, samplePublic}} {
		file, err := parser.ParseFile(files, p.path, edit.Replace(p.source), 0)
		if err != nil {
			t.Fatal(err)
		}
		if packages[p.path], err = (&types.Config{Importer: packages}).Check(p.path, files, []*ast.File{file}, nil); err != nil {
			t.Fatal(err)
		}
	}
	return describeAPI([]*types.Package{packages[module]})
}
