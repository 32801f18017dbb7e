//go:build full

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
	"regexp"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
)

func TestGoAPIOnlyGrows(t *testing.T) {
	const file = "testdata/api.go.txt"
	public, compiled := publicPackages(t)
	current := outlineOf(public)
	for _, change := range breaks(t, string(readFile(t, file)), current, compiled) {
		t.Errorf("the released API is broken: %s", change)
	}
	if *record && !t.Failed() {
		writeFile(t, file, []byte(current))
	}
}

// breaks returns the incompatible changes that apidiff finds between two outlines.
func breaks(t *testing.T, released, current string, others types.Importer) (messages []string) {
	before, after := typeCheck(t, "api", released, others), typeCheck(t, "api", current, others)
	if before.Scope().Len() == 0 {
		t.Error("the released API is empty")
	}
	for _, change := range apidiff.Changes(before, after).Changes {
		if !change.Compatible && isPromised(change.Message, released) {
			messages = append(messages, change.Message)
		}
	}
	return messages
}

var internalMember = regexp.MustCompile(`^\(?\*?(\w*internal_\w+)\)?\.`)

// isPromised leaves out the fields and methods of an internal type that users have no name for.
func isPromised(change, released string) bool {
	owner := internalMember.FindStringSubmatch(change)
	return owner == nil || strings.Contains(released, " = "+owner[1]+"\n")
}

func typeCheck(t *testing.T, path, source string, others types.Importer) *types.Package {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, path, source, 0)
	if err != nil {
		t.Fatal(err)
	}
	checked, err := (&types.Config{Importer: others, IgnoreFuncBodies: true}).Check(path, files, []*ast.File{file}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return checked
}

// publicPackages loads the packages that a user can import, and can load those that they import.
func publicPackages(t *testing.T) ([]*types.Package, types.Importer) {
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
	return packages, compiled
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
const Share = 0.25
type Box[T any] struct{ Held T }
func (Box[T]) Get() (held T) { return }
func Wrap[T any](held T) Box[T] { return Box[T]{held} }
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
		{"Share = 0.25", "Share = 0.5", true},
		{"Get() (held T)", "Get() (held *T)", true},
		{"Worker interface{ Work() }", "Worker func()", true},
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
		{"Work()", "Work(int)", false},
		{"file string", "path string", false},
		{"Out string", "Out string; In int", false},
		{"interface{ seal() }", "interface{ seal(); Promoted() }", false},
		{"(*Registry) Add(", "(Registry) Add(", false},
		{"const Limit", "type Worker = impl.Worker\ntype Choices = Options\nconst Limit", false},
		{"type Rule interface", "type Rule = Weigher\ntype Weigher interface", false},
	} {
		after := sampleAPI(t, strings.NewReplacer(edit.old, edit.replacement))
		if lost := breaks(t, before, after, nil); (len(lost) > 0) != edit.breaks {
			t.Errorf("%q to %q lost %q", edit.old, edit.replacement, lost)
		}
	}
}

// samplePackages is an importer of packages that were checked already.
type samplePackages map[string]*types.Package

func (s samplePackages) Import(path string) (*types.Package, error) { return s[path], nil }

func sampleAPI(t *testing.T, edit *strings.Replacer) string {
	const internal = module + "/internal/impl"
	others := samplePackages{internal: typeCheck(t, internal, edit.Replace(sampleInternal), nil)}
	return outlineOf([]*types.Package{typeCheck(t, module, edit.Replace(samplePublic), others)})
}
