package chart

import (
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg/draw"
)

// Axis describes a numeric axis. Its range comes from the data.
type Axis struct {
	Label    string
	FromZero bool
	Whole    bool      // ticks at whole numbers only
	Log      bool      // the values must then be positive
	Ticks    []float64 // if set, ascending values that get the only ticks, where there is room
	Ceiling  float64   // if set, the values lie between 0 and this, and so does the axis
}

// span is a range of values. It starts empty.
type span struct {
	low, high float64
	used      bool
}

func (s *span) include(values ...float64) {
	for _, v := range values {
		switch {
		case !drawable(v):
		case s.used:
			s.low, s.high = min(s.low, v), max(s.high, v)
		default:
			*s = span{v, v, true}
		}
	}
}

// frame widens the span of the data to that of the axis.
func (a Axis) frame(s span) span {
	if !s.used {
		s = span{1, 1, true}
	}
	if a.Log {
		pad := max(1.1, math.Pow(s.high/s.low, 0.03))
		return span{s.low / pad, s.high * pad, true}
	}
	if a.FromZero {
		s.include(0)
	}
	pad := 0.03 * (s.high - s.low)
	if size := max(math.Abs(s.low), math.Abs(s.high)); size == 0 {
		pad = 1
	} else if pad < 1e-6*size {
		pad = 0.05 * size
	}
	framed := span{s.low - pad, s.high + pad, true}
	if a.FromZero && s.low == 0 {
		framed.low = 0
	}
	if a.Ceiling > 0 && s.low >= 0 && s.high <= a.Ceiling {
		framed.low, framed.high = max(0, framed.low), min(a.Ceiling, framed.high)
	}
	return framed
}

func (a Axis) apply(axis *plot.Axis, s span) {
	axis.Min, axis.Max, axis.Label.Text = s.low, s.high, a.Label
	axis.Tick.Marker = plot.ConstantTicks(linearTicks(s.low, s.high, a.Whole))
	if a.Log {
		axis.Scale, axis.Tick.Marker = plot.LogScale{}, plot.ConstantTicks(logTicks(s.low, s.high))
	}
	var chosen plot.ConstantTicks
	for i, value := range a.Ticks {
		if i > 0 && axis.Norm(value)-axis.Norm(a.Ticks[i-1]) < 0.12 {
			return // their labels would collide
		}
		chosen = append(chosen, plot.Tick{Value: value, Label: strconv.FormatFloat(value, 'g', 6, 64)})
	}
	if chosen != nil {
		axis.Tick.Marker = chosen
	}
}

func newPlot() *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Label.Padding = font.From(sans, labelSize), 2
		axis.Tick.Label.Font, axis.Tick.Length = font.From(sans, tickSize), 2.5
		axis.Padding = 0
	}
	p.X.Tick.Label.YAlign, p.X.Label.Padding = 1.2*draw.YTop, 3 // clear of the ticks
	return p
}

// plotter lets a function draw in a plot's data area.
type plotter func(draw.Canvas, *plot.Plot)

func (f plotter) Plot(c draw.Canvas, p *plot.Plot) { f(c, p) }

// linearTicks gives up to seven ticks, a round step apart.
func linearTicks(low, high float64, whole bool) []plot.Tick {
	if !(high > low) {
		return nil
	}
	exponent := math.Floor(math.Log10((high - low) / 6.5))
	step := math.Pow(10, exponent)
	for _, factor := range []float64{1, 2, 5, 10} {
		if (high-low)/(step*factor) <= 6.5 {
			step *= factor
			break
		}
	}
	if whole {
		step = max(1, step)
	}
	decimals := max(0, -int(math.Floor(math.Log10(step)+1e-9)))
	var ticks []plot.Tick
	for i := range 8 {
		value := (math.Ceil(low/step-1e-9) + float64(i)) * step
		if value > high+1e-9*step {
			break
		}
		label := strconv.FormatFloat(value, 'f', decimals, 64)
		if len(label) > 7 {
			label = strconv.FormatFloat(value, 'g', 6, 64)
		}
		ticks = append(ticks, plot.Tick{Value: min(max(value, low), high), Label: strings.Replace(label, "-", "−", 1)})
	}
	return ticks
}

func logTicks(low, high float64) []plot.Tick {
	first, last := int(math.Floor(math.Log10(low))), int(math.Floor(math.Log10(high)))
	var ticks []plot.Tick
	for exponent := first; exponent <= last; exponent += 1 + (last-first)/7 {
		for _, factor := range []float64{1, 3} {
			value := factor * math.Pow10(exponent)
			if value >= low && value <= high && (factor == 1 || high < 1000*low) {
				ticks = append(ticks, plot.Tick{Value: value, Label: strconv.FormatFloat(value, 'g', 5, 64)})
			}
		}
	}
	return ticks
}
