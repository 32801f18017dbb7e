package report

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/starling-fl/starling/internal/config"
	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/stats"
)

// paperDir holds what a paper takes from the report, and a paper that takes it.
const paperDir = "paper"

var paperFiles = []string{"setup.tex", "setup.md", "table.tex", "figure.pdf", "figure.tex", "references.bib", "example.tex"}

const examplePaper = `%% Build with: pdflatex example; bibtex example; pdflatex example; pdflatex example
\documentclass[twocolumn]{article}
\usepackage{booktabs,graphicx}
\begin{document}
\section{Experiments}
%s\end{document}
`

// latexFigure finds its PDF beside itself, wherever the paper that inputs it lies.
const latexFigure = `%% Needs \usepackage{graphicx}, and figure.pdf beside this file.
\begin{%[1]s}[tp]
\centering
\providecommand{\CurrentFilePath}{}\edef\figurefolder{\CurrentFilePath}%%
\edef\figurefile{\ifx\figurefolder\empty\else\figurefolder/\fi figure.pdf}%%
\includegraphics[width=%[2]s,height=0.72\textheight,keepaspectratio]{\figurefile}
\caption{%[3]s}
\label{fig:%[4]s}
\end{%[1]s}
`

// budgetFigures holds the curve that goes with each kind of budget.
var budgetFigures = map[string]stats.Metric{
	config.AtBytes: stats.BytesSent, config.AtSamples: stats.SamplesTrained, config.AtCompute: stats.ComputeSeconds, config.AtVirtual: stats.VirtualSeconds,
}

// paperFigure finds report.figure, or else the curve of the score against what the runs are compared at.
func (c *content) paperFigure() (f figure, found bool) {
	var all []figure
	var names []string
	for _, s := range c.sections {
		for _, f := range s.figures {
			all, names = append(all, f), append(names, f.name)
		}
	}
	wanted := []string{c.Options.Figure, fileName(c.Headline().Key)}
	if moment, _ := config.ParseMoment(c.Options.At); budgetFigures[moment.Kind].Key != "" { // checked with the config
		wanted = slices.Insert(wanted, 1, c.Score.Key+"-by-"+fileName(budgetFigures[moment.Kind].Key))
	}
	for _, name := range wanted {
		if at := slices.Index(names, name); at >= 0 {
			if name != cmp.Or(c.Options.Figure, name) {
				c.Warnings = append(c.Warnings, fmt.Sprintf("report.figure: there is no %.80q, so the paper has %s; choose from %s.", c.Options.Figure, name, strings.Join(names, ", ")))
			}
			return all[at], true
		}
	}
	return figure{}, false
}

// savePaper writes the set-up with its references and, for more than one run, the table and the figure.
func (c *content) savePaper(out *folder) error {
	paragraph := setup(c.Study)
	if paragraph == "" {
		return nil
	}
	var problems []error
	save := func(name, text string) {
		problems = append(problems, out.save(path.Join(paperDir, name), []byte(text)))
	}
	save("setup.tex", "\\begin{sloppypar}\n"+strings.ReplaceAll(paragraph.latex(), ". ", ".\n")+"\n\\end{sloppypar}\n")
	save("setup.md", paragraph.pandoc(markdownText)+"\n")
	inputs, label := "\\input{setup}\n", runfolder.SafeName(c.Name)
	if len(c.Runs) > 1 {
		t := c.Comparison()
		caption := sentences(t.Title+".", t.Caption(), when(c.TuningRule() != "", "Each method is tuned in each setting by "+c.TuningRule()+"."))
		save("table.tex", latexFloats(t, caption, "tab:"+label))
		inputs += "\\input{table}\n"
	}
	if f, found := c.paperFigure(); found && len(c.Runs) > 1 {
		var pdf bytes.Buffer
		if _, err := f.Noted("").SVG(&pdf); err != nil {
			return fmt.Errorf("drawing %s: %w", f.name, err)
		}
		environment, width := "figure", `\ifdim\linewidth>3.6in 3.4in\else\linewidth\fi`
		if f.Wide() {
			environment, width = "figure*", `\linewidth`
		}
		save("figure.pdf", pdf.String())
		save("figure.tex", fmt.Sprintf(latexFigure, environment, width, latexProse(sentences(f.title+".", f.caption)), label))
		inputs += "\\input{figure}\n"
	}
	if entries := paragraph.bibliography(); entries != "" {
		save("references.bib", entries)
		inputs += "\\bibliographystyle{plain}\n\\bibliography{references}\n"
	}
	save("example.tex", fmt.Sprintf(examplePaper, inputs))
	return errors.Join(problems...)
}
