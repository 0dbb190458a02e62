package browser

// faint lists the elements whose text, or whose line in a diagram, has less contrast with what is behind it
// than WCAG asks of text. It takes a tint for transparent, and leaves out text on a plate of a diagram.
const faint = `(() => {
	const channels = colour => colour.match(/[\d.]+/g).map(Number);
	const luminance = colour => [0.2126, 0.7152, 0.0722]
		.reduce((sum, weight, i) => sum + weight * ((channels(colour)[i] / 255 + 0.055) / 1.055) ** 2.4, 0.05);
	const behind = e => (colour => channels(colour).length === 3 ? colour : behind(e.parentElement))(getComputedStyle(e).backgroundColor);
	const hasText = e => [...e.childNodes].some(child => child instanceof Text && child.data.trim());
	return [...document.body.querySelectorAll("*")]
		.filter(e => (hasText(e) || e.matches(".life")) && e.getBoundingClientRect().height > 0 && !e.matches(".badge *, .node *"))
		.filter(e => (ratio => Math.max(ratio, 1 / ratio) < 4.5)(luminance(getComputedStyle(e).color) / luminance(behind(e))))
		.map(e => e.outerHTML.slice(0, 80)).join("\n");
})()`

// CheckThemes requires of the page that it follows the light and the dark theme, and can be read in both.
func (b *Browser) CheckThemes() {
	b.T.Helper()
	papers := map[any]bool{}
	for _, theme := range []string{"dark", "light"} {
		if !b.Emulate("screen", theme) {
			b.T.Skip("this browser cannot be told its theme")
		}
		papers[b.Eval(`getComputedStyle(document.body).backgroundColor`)] = true
		if elements := b.Eval(faint); elements != "" {
			b.T.Errorf("in the %s theme these are too faint:\n%s", theme, elements)
		}
	}
	b.Eval(`document.body.appendChild(Object.assign(document.createElement("p"), {textContent: "x", style: "color: #ccc"})).id`)
	if len(papers) != 2 || b.Eval(faint) == "" {
		b.T.Error("the themes have the same paper, or faint text goes unnoticed")
	}
}
