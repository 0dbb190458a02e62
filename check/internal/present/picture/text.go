package picture

import (
	"strconv"
	"strings"
	"unicode"
)

// plain makes text from a trace fit to show: it has at most limit characters
// and an ellipsis, and what cannot be printed, or be in XML, is spelled out.
func plain(text string, limit int) string {
	var shown strings.Builder
	for _, r := range text {
		limit--
		if limit < 0 {
			return shown.String() + "…"
		} else if unicode.Is(unicode.Zs, r) {
			shown.WriteByte(' ')
		} else if strconv.IsPrint(r) || unicode.Is(unicode.Join_Control, r) {
			shown.WriteRune(r)
		} else {
			shown.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return shown.String()
}

// bold is how much wider a text is in bold, or in the font of a system without Arial.
const bold = 1.1

// width estimates how wide a text is in Helvetica or Arial of the given size.
func width(text string, size float64) float64 {
	hundredths := 0
	for _, r := range text {
		switch {
		case strings.ContainsRune(" ,.:;'()[]Ifijlrt", r):
			hundredths += 29
		case r > unicode.MaxASCII || strings.ContainsRune("MWmw@%", r):
			hundredths += 92
		case unicode.IsUpper(r):
			hundredths += 72
		default:
			hundredths += 56
		}
	}
	return float64(hundredths) * size / 100
}

// wrap breaks a text into lines that fit the room: at spaces, or within a word
// that is too long by itself.
func wrap(text string, size, room float64) (lines []string) {
	for rest := []rune(text); len(rest) > 0; {
		n, space := 1, 0
		for ; n < len(rest) && width(string(rest[:n+1]), size) <= room; n++ {
			if rest[n] == ' ' {
				space = n
			}
		}
		if n < len(rest) && rest[n] != ' ' && space > 0 {
			n = space
		}
		lines = append(lines, string(rest[:n]))
		rest = []rune(strings.TrimLeft(string(rest[n:]), " "))
	}
	return lines
}
