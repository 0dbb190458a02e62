package picture

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/elect/elect/spec"
)

// clause gives "1 and 2 name 3" for the ids 1 and 2, and "names 3".
func clause(ids []spec.ID, doing string) string {
	if len(ids) > 1 {
		doing = plural.Replace(doing + " ")
	}
	return strings.TrimSpace(listed(ids) + " " + doing)
}

var plural = strings.NewReplacer("names ", "name ", "leads ", "lead ", "receives ", "receive ", "ends ", "end ", "is ", "are ", "has ", "have ", "does ", "do ", "it names ", "they name ")

func listed(ids []spec.ID) string {
	var words []string
	for _, id := range ids {
		words = append(words, fmt.Sprint(id))
	}
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " and " + words[last]
	}
	return strings.Join(words, "")
}

func joined(sentences []string) string {
	return strings.Join(slices.DeleteFunc(sentences, func(s string) bool { return s == "" }), " ")
}

func capital(text string) string {
	if text != "" && 'a' <= text[0] && text[0] <= 'z' {
		return strings.ToUpper(text[:1]) + text[1:]
	}
	return text
}

func bracketed(remark string) string {
	if remark == "" {
		return ""
	}
	return " (" + plain(remark, 20) + ")"
}

// spoken is a packet's text as a sentence quotes it.
func spoken(packet string) string {
	text := plain(strings.TrimSpace(packet), 200)
	if unquoted.MatchString(text) {
		return text
	}
	return "“" + text + "”"
}

var (
	unquoted  = regexp.MustCompile(`^(connect|close|\d+ bytes?|[\[{].*)$`)
	jsonNoise = regexp.MustCompile(`"[^"]*"\s*:|["{}\[\],]`)
)

// brief makes a packet's text short enough for its arrow. Of JSON it keeps the values.
func brief(packet string) string {
	const longest = 24
	text := packet
	if strings.Contains(text, `{"`) || strings.Contains(text, `["`) {
		text = jsonNoise.ReplaceAllString(text, " ")
	}
	return plain(cmp.Or(strings.Join(strings.Fields(text), " "), packet), longest)
}
