package table

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/starling-fl/starling/internal/input"
	"github.com/starling-fl/starling/internal/phrase"
)

const (
	maxFiles = 1 << 20
	maxDepth = 8
)

var (
	textExtensions  = []string{".csv", ".tsv", ".tab", ".txt", ".data", ".dat"}
	tableExtensions = append([]string{".parquet", ".pq", ".xlsx", ".xlsm", ".xls", ".libsvm", ".svm"}, textExtensions...)

	// besideTables matches what people and tools keep beside their tables.
	besideTables = regexp.MustCompile(`(?i)^(readme|licen[cs]e|citation|notes)(\.|$)|^(~\$|_success$|_(common_)?metadata$)`)
	// numberedPart matches the names that Spark, Dask and Hugging Face give the pieces of one table.
	numberedPart = regexp.MustCompile(`^part[-.]\d+($|[-.])|(^|-)\d+-of-\d+`)
	// splitWord matches "train", "east_train" and "train-east".
	splitWord = regexp.MustCompile(`(?i)^(train|test|val|valid|validation)(?:ing)?(?:$|[-_. ])|[-_. ](train|test|val|valid|validation)(?:ing)?$`)
)

// A place is what a file's path inside a folder says of its rows.
type place struct {
	site            string
	columns, values []string // from folders named column=value
}

// A member is a file of a data set.
type member struct {
	path string
	name string // inside its folder, with slashes; "" if it was named itself
	role int    // that a word in its name gives it, or unmarked
	place
}

const unmarked = -1

// members lists the tables in a folder, or else the one file. It also gives the files that it skipped.
func members(root, format string) (found []member, skipped []string, err error) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		one := describe(filepath.Base(root), true)
		return []member{{path: root, role: unmarked, place: place{site: one.site}}}, nil, nil // opening it gives any error
	}
	var names []string
	if err := listFiles(root, "", &names); err != nil {
		return nil, nil, err
	}
	stems, marked := map[string]string{}, false
	for _, name := range SortNumbered(names) {
		extension := strings.ToLower(path.Ext(trimGzip(name)))
		if besideTables.MatchString(path.Base(name)) {
			continue
		}
		if !slices.Contains(tableExtensions, extension) && (format != LIBSVM || extension != "") {
			skipped = append(skipped, name)
			continue
		}
		if twin, ok := stems[phrase.Fold(stem(name))]; ok {
			return nil, nil, fmt.Errorf("%q and %q look like one table saved twice; keep one in the folder", twin, name)
		}
		stems[phrase.Fold(stem(name))] = name
		found = append(found, describe(name, true))
		// A site may be called "test_lab": such words count only beside a plainer sign of splits.
		marked = marked || found[len(found)-1].role == Training ||
			slices.ContainsFunc(strings.Split(stem(name), "/"), func(step string) bool { return splitWord.FindString(step) == step })
	}
	if len(found) == 0 {
		return nil, nil, fmt.Errorf("is a folder with no file that ends in %s", strings.Join(tableExtensions, ", "))
	}
	for i, m := range found {
		found[i] = describe(m.name, marked)
		found[i].path = filepath.Join(root, filepath.FromSlash(m.name))
	}
	slices.SortStableFunc(found, func(a, b member) int { return CompareNames(a.site, b.site) })
	return found, skipped, nil
}

// listFiles follows links.
func listFiles(root, inner string, names *[]string) error {
	if strings.Count(inner, "/") >= maxDepth {
		return fmt.Errorf("%s: is past the limit of %d folders deep", inner, maxDepth)
	}
	entries, err := os.ReadDir(filepath.Join(root, inner))
	if err != nil {
		return in(inner, input.Cause(err))
	}
	for _, entry := range entries {
		name := path.Join(inner, entry.Name())
		switch {
		case input.Hidden(entry.Name()):
		case input.IsFolder(filepath.Join(root, inner), entry):
			if err := listFiles(root, name, names); err != nil {
				return err
			}
		case len(*names) == maxFiles:
			return fmt.Errorf("has more than the limit of %d files", maxFiles)
		default:
			*names = append(*names, name)
		}
	}
	return nil
}

// describe reads a path such as "train/east.csv", "east/2024.csv" or
// "site=east/part-0.parquet". The site is the first name that says nothing else.
func describe(name string, splits bool) member {
	m := member{name: name, role: unmarked}
	steps := strings.Split(stem(name), "/")
	for i, step := range steps {
		if column, value, ok := strings.Cut(step, "="); ok && i < len(steps)-1 {
			if plain, err := url.PathUnescape(value); err == nil {
				value = strings.TrimPrefix(plain, "__HIVE_DEFAULT_PARTITION__")
			}
			m.columns, m.values = append(m.columns, column), append(m.values, value)
			continue
		}
		if word := splitWord.FindStringSubmatch(step); word != nil && splits {
			m.role = roleOf(word[1] + word[2])
			step = splitWord.ReplaceAllString(step, "")
		}
		if m.site == "" && m.columns == nil && !numberedPart.MatchString(step) {
			m.site = step
		}
	}
	return m
}

func roleOf(word string) int {
	switch strings.ToLower(word) {
	case "train":
		return Training
	case "test":
		return Test
	}
	return Validation
}

// withRole picks a folder's files for a role. Those with no word for one are for training.
func withRole(all []member, role int) []member {
	return slices.DeleteFunc(slices.Clone(all), func(m member) bool { return max(m.role, Training) != role })
}

func trimGzip(name string) string {
	if strings.EqualFold(path.Ext(name), ".gz") {
		return name[:len(name)-len(".gz")]
	}
	return name
}

func stem(name string) string {
	name = trimGzip(name)
	return strings.TrimSuffix(name, path.Ext(name))
}

var digits = regexp.MustCompile(`\d+`)

// SortNumbered orders names by the numbers in them, so that "client2" comes before "client10".
func SortNumbered(names []string) []string {
	padded := map[string]string{}
	for _, name := range names {
		padded[name] = digits.ReplaceAllStringFunc(phrase.Fold(name), func(number string) string { return fmt.Sprintf("%020s", number) })
	}
	return slices.SortedFunc(slices.Values(names), func(a, b string) int {
		return cmp.Or(strings.Compare(padded[a], padded[b]), strings.Compare(a, b))
	})
}
