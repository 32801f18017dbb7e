package release_test

import (
	"cmp"
	"fmt"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

const module = "github.com/starling-fl/starling"

func isPublic(path string) bool {
	return strings.HasPrefix(path+"/", module+"/") && !strings.Contains(path+"/", "/internal/")
}

// An api lists what users' code can rely on, a fact to a line, so that a
// compatible change only adds lines. The rules are apidiff's. That tool is not
// used because its record is binary and tied to a toolchain, and because it does
// not look behind an alias of an internal type.
type api struct {
	facts []string
	// spelling gives one name to a type that has several, a public one if it can.
	spelling map[string]string
	// reached are the types whose fields and methods are promised.
	reached []*types.Named
}

func describeAPI(packages []*types.Package) *api {
	a := &api{spelling: map[string]string{}}
	for _, p := range packages {
		for _, name := range p.Scope().Names() {
			if object := p.Scope().Lookup(name); object.Exported() {
				a.describeObject(object)
			}
		}
	}
	for i := 0; i < len(a.reached); i++ { //nolint:intrange // describing a type can reach more
		a.describeType(a.reached[i])
	}
	for _, sealed := range a.reached {
		if methods, ok := sealed.Underlying().(*types.Interface); ok && isSealed(methods) {
			a.describeImplementers(sealed, methods)
		}
	}
	return a
}

func (a *api) add(format string, values ...any) {
	a.facts = append(a.facts, fmt.Sprintf(format, values...))
}

func (a *api) reach(t *types.Named) {
	if !slices.Contains(a.reached, t.Origin()) {
		a.reached = append(a.reached, t.Origin())
	}
}

func (a *api) describeObject(object types.Object) {
	name := qualified(object)
	switch object := object.(type) {
	case *types.Const:
		a.add("%s is const %s = %s", name, a.spell(object.Type()), object.Val().ExactString())
	case *types.Var:
		a.add("%s is var %s", name, a.spell(object.Type()))
	case *types.Func:
		a.add("%s is %s", name, a.spell(object.Type()))
	case *types.TypeName:
		a.add("%s has type %s", shortPath(object.Pkg()), object.Name())
		named, ok := types.Unalias(object.Type()).(*types.Named)
		if !ok || named.TypeArgs().Len() > 0 || named.Obj().Pkg() == nil || !strings.HasPrefix(named.Obj().Pkg().Path(), module) {
			a.add("%s is alias of %s", name, a.spell(object.Type()))
			return
		}
		a.reach(named)
		target := qualified(named.Obj())
		if !isPublic(named.Obj().Pkg().Path()) || !named.Obj().Exported() {
			a.spelling[target] = cmp.Or(a.spelling[target], name)
		}
		a.spelling[name] = cmp.Or(a.spelling[target], target)
	}
}

func (a *api) describeType(t *types.Named) {
	name := qualified(t.Obj())
	if t.TypeParams().Len() > 0 {
		a.add("%s takes %s", name, a.spellConstraints(t.TypeParams()))
	}
	a.describeMethods(name, t)
	switch underlying := t.Underlying().(type) {
	case *types.Interface:
		a.add("%s is interface", name)
		if !isSealed(underlying) { // users implement it, so it cannot gain a method
			a.add("%s has no methods but its %d", name, underlying.NumMethods())
		}
		return
	case *types.Struct:
		a.add("%s is struct", name)
		if types.Comparable(t) {
			a.add("%s is comparable", name)
		}
		a.describeFields(name+" has field", underlying, nil)
	default:
		a.add("%s is %s", name, a.spell(underlying))
	}
	a.describeMethods(name+" pointer", types.NewPointer(t))
}

func (a *api) describeMethods(subject string, t types.Type) {
	for method := range types.NewMethodSet(t).Methods() {
		if method.Obj().Exported() {
			a.add("%s has method %s %s", subject, method.Obj().Name(), a.spell(method.Type()))
		}
	}
}

func (a *api) describeFields(subject string, s *types.Struct, outer []*types.Struct) {
	promoted := ""
	if len(outer) > 0 {
		promoted = ", promoted"
	}
	for field := range s.Fields() {
		if field.Exported() {
			a.add("%s %s %s%s", subject, field.Name(), a.spell(field.Type()), promoted)
		}
		t := field.Type()
		if pointer, ok := t.(*types.Pointer); ok {
			t = pointer.Elem()
		}
		if inner, ok := t.Underlying().(*types.Struct); ok && field.Embedded() && !slices.Contains(outer, inner) {
			a.describeFields(subject, inner, append(outer, s))
		}
	}
}

func isSealed(t *types.Interface) bool {
	return slices.ContainsFunc(slices.Collect(t.Methods()), func(m *types.Func) bool { return !m.Exported() })
}

// describeImplementers covers what no exported method shows.
func (a *api) describeImplementers(sealed *types.Named, methods *types.Interface) {
	for _, t := range a.reached {
		if t != sealed && types.Implements(t, methods) {
			a.add("%s implements %s", qualified(t.Obj()), qualified(sealed.Obj()))
		}
		if types.Implements(types.NewPointer(t), methods) {
			a.add("%s pointer implements %s", qualified(t.Obj()), qualified(sealed.Obj()))
		}
	}
}

// spell writes a type without what may change freely: aliases, and the names of parameters.
func (a *api) spell(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		if p := t.Obj().Pkg(); p != nil && isPublic(p.Path()) {
			a.reach(t)
		}
		if t.TypeArgs().Len() > 0 {
			return qualified(t.Obj()) + "[" + a.spellAll(slices.Collect(t.TypeArgs().Types())) + "]"
		}
		return qualified(t.Obj())
	case *types.Pointer:
		return "*" + a.spell(t.Elem())
	case *types.Slice:
		return "[]" + a.spell(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), a.spell(t.Elem()))
	case *types.Map:
		return "map[" + a.spell(t.Key()) + "]" + a.spell(t.Elem())
	case *types.Signature:
		return a.spellSignature(t)
	case *types.TypeParam:
		return fmt.Sprint("$", t.Index())
	case *types.Basic:
		return types.Typ[t.Kind()].Name() // byte is uint8
	case *types.Interface:
		if t.Empty() {
			return "any"
		}
	}
	return types.TypeString(types.Unalias(t), shortPath)
}

func (a *api) spellAll(list []types.Type) string {
	names := make([]string, len(list))
	for i, t := range list {
		names[i] = a.spell(t)
	}
	return strings.Join(names, ", ")
}

func (a *api) spellConstraints(parameters *types.TypeParamList) string {
	var constraints []types.Type
	for parameter := range parameters.TypeParams() {
		constraints = append(constraints, parameter.Constraint())
	}
	return "[" + a.spellAll(constraints) + "]"
}

func (a *api) spellSignature(s *types.Signature) string {
	tuple := func(variables *types.Tuple) string {
		var list []types.Type
		for v := range variables.Variables() {
			list = append(list, v.Type())
		}
		return "(" + a.spellAll(list) + ")"
	}
	text := "func"
	if s.Variadic() {
		text = "variadic func"
	}
	if s.TypeParams().Len() > 0 {
		text += a.spellConstraints(s.TypeParams())
	}
	text += tuple(s.Params())
	if s.Results().Len() > 0 {
		text += " " + tuple(s.Results())
	}
	return text
}

func shortPath(p *types.Package) string {
	if p.Path() == module {
		return p.Name()
	}
	return strings.TrimPrefix(p.Path(), module+"/")
}

func qualified(object types.Object) string {
	if object.Pkg() == nil {
		return object.Name()
	}
	return shortPath(object.Pkg()) + "." + object.Name()
}

var qualifiedName = regexp.MustCompile(`\w[\w./-]*\.\w+`)

// respell is for both sides of a comparison, so that a type may move if it leaves an alias.
func (a *api) respell(facts []string) []string {
	respelled := make([]string, len(facts))
	for i, fact := range facts {
		respelled[i] = qualifiedName.ReplaceAllStringFunc(fact, func(name string) string { return cmp.Or(a.spelling[name], name) })
	}
	return respelled
}
