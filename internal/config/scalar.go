package config

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	durationType  = reflect.TypeFor[time.Duration]()
	bandwidthType = reflect.TypeFor[Bandwidth]()

	// numberLike also matches numbers that we refuse, so that they are not taken for file names.
	numberLike   = regexp.MustCompile(`^[-+]?([\d.,]*\d[\d.,]*([eE][-+]?\d+)? ?%?|\.(?i:nan|inf))$`)
	bandwidthRE  = regexp.MustCompile(`^([\d.]+(?:[eE][-+]?\d+)?) *([kKmMgGtT]?)((?i:bits?(?:/s)?)|bps|b/s|B/s|B)$`)
	unitPrefixes = map[string]float64{"": 1, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12}
)

// parseScalar reads text as a value of type t, within the limits that f's tags give.
func parseScalar(text string, t reflect.Type, f field) (any, error) {
	switch t {
	case durationType:
		return parseDuration(text)
	case bandwidthType:
		return parseBandwidth(text)
	case splitType:
		return parseSplit(text)
	}
	value := reflect.New(t).Elem()
	switch {
	case t.Kind() == reflect.String:
		return parseName(text, f)
	case t.Kind() == reflect.Bool:
		return parseBool(text)
	case !value.CanInt() && !value.CanUint() && !value.CanFloat():
		return nil, fmt.Errorf("a %s cannot be read from %q", t, clip(text))
	}
	number, err := parseNumber(text)
	if err != nil {
		return nil, err
	}
	if !value.CanFloat() && number != math.Trunc(number) {
		return nil, fmt.Errorf("expected a whole number, got %s", clip(text))
	}
	if limits := intervalOf(f); !limits.holds(number) {
		return nil, fmt.Errorf("must be %s, got %s", limits, clip(text))
	}
	if !setNumber(value, text, number) {
		return nil, fmt.Errorf("%s is out of range", clip(text))
	}
	return value.Interface(), nil
}

func parseNumber(text string) (float64, error) {
	number, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil && strings.Contains(text, ",") && numberLike.MatchString(text):
		return 0, fmt.Errorf("expected a number, got %q; write it with a decimal point and no commas", clip(text))
	case err != nil || math.IsNaN(number) || math.IsInf(number, 0):
		return 0, fmt.Errorf("expected a finite number, got %q", clip(text))
	}
	return number, nil
}

// setNumber reports whether the number fits. A whole number past 2^53 is read
// from its digits, since the float has lost some.
func setNumber(value reflect.Value, text string, number float64) bool {
	if value.CanFloat() {
		value.SetFloat(number)
		return !value.OverflowFloat(number)
	}
	if math.Abs(number) < 1<<53 {
		text = strconv.FormatInt(int64(number), 10)
	}
	if value.CanUint() {
		whole, err := strconv.ParseUint(text, 10, value.Type().Bits())
		value.SetUint(whole)
		return err == nil
	}
	whole, err := strconv.ParseInt(text, 10, value.Type().Bits())
	value.SetInt(whole)
	return err == nil
}

func parseName(text string, f field) (string, error) {
	allowed := f.names("oneof")
	if len(allowed) == 0 && f.Tag.Get("builtin") == "" {
		return text, nil
	}
	name := strings.ToLower(strings.TrimSpace(text))
	if name == "" {
		return "", errors.New("has no value")
	}
	if len(allowed) > 0 && !slices.Contains(allowed, name) {
		return "", fmt.Errorf("unknown name %q; %s", clip(text), suggest(name, allowed))
	}
	return name, nil
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, fmt.Errorf("expected true or false, got %q", clip(text))
}

func parseDuration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", "")))
	if err != nil || d < 0 {
		return 0, fmt.Errorf("expected a duration of 0 or more with a unit, such as 50ms or 2s, got %q", clip(text))
	}
	return d, nil
}

func parseBandwidth(text string) (Bandwidth, error) {
	if strings.EqualFold(text, "unlimited") {
		return 0, nil
	}
	if match := bandwidthRE.FindStringSubmatch(text); match != nil {
		number, err := parseNumber(match[1])
		bits := number * unitPrefixes[strings.ToLower(match[2])]
		if match[3] == "B" || match[3] == "B/s" {
			bits *= 8
		}
		if err == nil && bits >= 1 && !math.IsInf(bits, 0) {
			return Bandwidth(bits), nil
		}
	}
	return 0, fmt.Errorf("expected a bandwidth above 0 with a unit, such as 10Mbit or 2MB/s, or unlimited, got %q", clip(text))
}

// String gives the bandwidth in the largest unit that reads back exactly.
func (b Bandwidth) String() string {
	if b == 0 {
		return "unlimited"
	}
	for _, prefix := range []string{"G", "M", "k"} {
		if unit := unitPrefixes[strings.ToLower(prefix)]; math.Mod(float64(b), unit) == 0 {
			return formatFloat(float64(b)/unit) + prefix + "bit"
		}
	}
	return formatFloat(float64(b)) + "bit"
}

func formatFloat(number float64) string {
	if number == math.Trunc(number) && math.Abs(number) < 1e15 {
		return strconv.FormatInt(int64(number), 10)
	}
	return strconv.FormatFloat(number, 'g', -1, 64)
}

func parseSplit(text string) (Split, error) {
	if !numberLike.MatchString(text) {
		return Split{Path: text}, nil
	}
	share, err := parseNumber(text)
	if err != nil || share <= 0 || share >= 1 {
		return Split{}, fmt.Errorf("expected a file, or a share above 0 and below 1 such as 0.2, got %s", clip(text))
	}
	return Split{Share: share}, nil
}

// interval is a range tag.
type interval struct {
	low, high         float64
	lowOpen, highOpen bool
}

func intervalOf(f field) interval {
	i := interval{low: math.Inf(-1), high: math.Inf(1)}
	tag := f.Tag.Get("range")
	low, high, _ := strings.Cut(strings.Trim(tag, "[]()"), ",")
	if number, err := parseNumber(strings.TrimSpace(low)); err == nil {
		i.low, i.lowOpen = number, strings.HasPrefix(tag, "(")
	}
	if number, err := parseNumber(strings.TrimSpace(high)); err == nil {
		i.high, i.highOpen = number, strings.HasSuffix(tag, ")")
	}
	return i
}

func (i interval) holds(x float64) bool {
	return (x > i.low || x == i.low && !i.lowOpen) && (x < i.high || x == i.high && !i.highOpen)
}

func (i interval) String() string {
	var parts []string
	if i.lowOpen {
		parts = append(parts, "above "+formatFloat(i.low))
	} else if !math.IsInf(i.low, 0) {
		parts = append(parts, "at least "+formatFloat(i.low))
	}
	if i.highOpen {
		parts = append(parts, "below "+formatFloat(i.high))
	} else if !math.IsInf(i.high, 0) {
		parts = append(parts, "at most "+formatFloat(i.high))
	}
	return strings.Join(parts, " and ")
}
