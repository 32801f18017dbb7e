package report

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/starling-fl/starling/internal/stats"
)

// latexSigns also braces [ and *, which a \\ on the line before would swallow.
var latexSigns = map[rune]string{
	'\\': `\textbackslash{}`, '{': `\{`, '}': `\}`, '$': `\$`, '&': `\&`, '#': `\#`, '%': `\%`, '_': `\_`,
	'^': `\textasciicircum{}`, '~': `\textasciitilde{}`, '<': `\textless{}`, '>': `\textgreater{}`, '|': `\textbar{}`,
	'[': `{[}`, '*': `{*}`, '"': `''`, '`': "{`}", '\u00a0': `~`,
	'±': `$\pm$`, '−': `$-$`, '×': `$\times$`, '≤': `$\leq$`, '≥': `$\geq$`, '→': `$\to$`, '∞': `$\infty$`, '²': `$^2$`, '³': `$^3$`, 'µ': `$\mu$`,
	'–': `--`, '—': `---`, '…': `\dots{}`, '‘': "`", '’': `'`, '“': "``", '”': `''`,
	'ß': `{\ss}`, 'ø': `{\o}`, 'Ø': `{\O}`, 'æ': `{\ae}`, 'Æ': `{\AE}`, 'œ': `{\oe}`, 'ł': `{\l}`, 'Ł': `{\L}`, 'ı': `{\i}`,
	'Γ': `$\Gamma$`, 'Δ': `$\Delta$`, 'Θ': `$\Theta$`, 'Λ': `$\Lambda$`, 'Π': `$\Pi$`, 'Σ': `$\Sigma$`, 'Φ': `$\Phi$`, 'Ψ': `$\Psi$`, 'Ω': `$\Omega$`,
}

var (
	// greek runs from α to ω.
	greek = strings.Fields(`\alpha \beta \gamma \delta \varepsilon \zeta \eta \theta \iota \kappa \lambda \mu \nu \xi o \pi \rho \varsigma \sigma \tau \upsilon \phi \chi \psi \omega`)
	// latexAccents holds the command for each combining accent that LaTeX's default fonts have.
	latexAccents = map[rune]string{
		0x300: "`", 0x301: `'`, 0x302: `^`, 0x303: `~`, 0x304: `=`, 0x306: `u`, 0x307: `.`, 0x308: `"`, 0x30a: `r`, 0x30b: `H`, 0x30c: `v`, 0x327: `c`,
	}
)

// latexText keeps any text text, and lets it compile under pdfLaTeX with no package.
func latexText(text string) string {
	var out strings.Builder
	for _, r := range norm.NFC.String(stats.Printable(text)) {
		parts := []rune(norm.NFD.String(string(r)))
		switch {
		case latexSigns[r] != "":
			out.WriteString(latexSigns[r])
		case r < utf8.RuneSelf:
			out.WriteRune(r)
		case r >= 'α' && r <= 'ω':
			out.WriteString("$" + greek[r-'α'] + "$")
		case len(parts) == 2 && parts[0] < utf8.RuneSelf && latexAccents[parts[1]] != "":
			out.WriteString(`\` + latexAccents[parts[1]] + "{" + string(parts[0]) + "}")
		default: // only XeTeX and LuaTeX, which define \Umathchar, can take it
			out.WriteString(`\ifdefined\Umathchar ` + string(r) + `\else?\fi{}`)
		}
	}
	return strings.ReplaceAll(out.String(), "$$", "${}$")
}

// longestWord is the most letters that surely fit in a column.
const longestWord = 12

// latexProse is latexText for a paragraph, in which a long name must be able to break.
func latexProse(text string) string {
	words := strings.Split(text, " ")
	for i, word := range words {
		pieces := wrap(word, longestWord)
		for j := range pieces {
			pieces[j] = latexText(pieces[j])
		}
		words[i] = strings.Join(pieces, `\hspace{0pt plus 3em}`)
	}
	return strings.ReplaceAll(strings.Join(words, " "), " = ", "~=~")
}

// wrap breaks text into lines of at most so many letters, at spaces where it can.
func wrap(text string, most int) []string {
	var lines []string
	for letters := []rune(text); len(letters) > 0; {
		end := min(most, len(letters))
		for space := end; end < len(letters) && space > 0; space-- {
			if letters[space] == ' ' {
				end = space
				break
			}
		}
		lines, letters = append(lines, string(letters[:end])), []rune(strings.TrimLeft(string(letters[end:]), " "))
	}
	return lines
}
