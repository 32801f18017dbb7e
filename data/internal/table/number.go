package table

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// parseNumber reads a decimal number, and tells which decimal mark it has:
// '.', ',' or none.
func parseNumber(text string) (value float64, mark byte, ok bool) {
	whole, plain := 0, len(text) < 16
	for i := range len(text) {
		switch c := text[i]; {
		case '0' <= c && c <= '9':
			whole = whole*10 + int(c-'0')
		case c == '.' || c == ',':
			mark, plain = c, false
		case c == '-' || c == '+' || c == 'e' || c == 'E':
			plain = false
		default: // ParseFloat would take "inf", "0x1p3" and "1_000"
			if rest, negative := strings.CutPrefix(text, "−"); negative {
				return parseNumber("-" + rest)
			}
			return 0, 0, false
		}
	}
	if plain {
		return float64(whole), 0, text != ""
	}
	if mark == ',' {
		text = strings.Replace(text, ",", ".", 1)
	}
	value, err := strconv.ParseFloat(text, 64)
	if value == 0 {
		value = 0 // "-0.0" is the same cell as "0"
	}
	return value, mark, err == nil
}

func isGap(text string) bool {
	switch strings.ToLower(text) {
	case "", "na", "n/a", "#n/a", "<na>", "nan", "null", "?":
		return true
	}
	return false
}

// isDressedNumber recognises the likes of "12%", "$5" and "1,234.50", which
// must not pass for categories.
func isDressedNumber(text string) bool {
	_, _, ok := parseNumber(strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.Is(unicode.Sc, r) || strings.ContainsRune("%'’.,()", r) {
			return -1
		}
		return r
	}, text))
	return ok
}

// grouped matches numbers whose mark could as well separate thousands.
var grouped = regexp.MustCompile(`^[-+−]?[1-9]\d{0,2}[.,]\d{3}$`)

// checkDecimalMarks refuses a file in which a mark may separate thousands.
func checkDecimalMarks(columns []*column, separator rune) error {
	var point, comma cell
	certain := false
	for _, c := range columns {
		if c.texts > 0 || c.role == labelRole {
			continue
		}
		point, comma = point.or(c.point), comma.or(c.comma)
		certain = certain || c.certainMark
	}
	switch doubtful := comma.or(point); {
	case point.found() && comma.found():
		return fmt.Errorf("line %d: %q has a comma, but %q on line %d has a point; use one decimal mark, and no thousands separator",
			comma.line, comma.text, point.text, point.line)
	case doubtful.found() && !certain && (comma.found() || separator == ';'):
		return fmt.Errorf("line %d: the mark in %q may start decimals or separate thousands; save the file with no thousands separator, commas between cells and decimal points",
			doubtful.line, doubtful.text)
	}
	return nil
}
