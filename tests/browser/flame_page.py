"""A flame graph's page, as a user sees and works it."""

import colorsys
import json

# Waits for a condition, then for the end of a frame that asks for no other.
SETTLE = """(async () => {
  const endOfFrame = () => new Promise(done => requestAnimationFrame(() => setTimeout(done)));
  while (!(%s)) await endOfFrame();
  do await endOfFrame(); while (chart.pending);
})()"""


class FlamePage:
    def __init__(self, browser, file):
        self.browser = browser
        browser.move(0, 0)
        browser.open(file)
        self.settle()

    def settle(self, condition="true"):
        """The condition is for what reaches the page some frames after the browser has answered."""
        self.browser.evaluate(SETTLE % condition)

    def turn_dark(self):
        self.browser.evaluate("darkScheme.onchange = () => (window.hasTurned = true)")
        self.browser.prefer("dark")
        self.settle("window.hasTurned")

    def text(self, element):
        """The text of an element, or None if it is hidden."""
        return self.browser.evaluate(
            f"(it => it.checkVisibility() ? it.innerText : null)(element('{element}'))"
        )

    def tooltip(self):
        text = self.text("tooltip")
        return text and [line for line in text.split("\n") if line]

    def focused(self):
        return self.browser.evaluate("document.activeElement.id")

    def threads(self):
        return self.browser.evaluate("[...element('thread').options].map(option => option.text)")

    def rows(self):
        """For each row in view, the name of each box and its width in percent, from the left."""
        boxes = self.browser.evaluate(
            """chart.drawn.map(at =>
                 [at.y, at.x, at.box.frame.name, 100 * at.width / chart.scroller.clientWidth])"""
        )
        rows = {}
        for y, _, name, width in sorted(boxes):
            rows.setdefault(y, []).append((name, round(width)))
        return list(rows.values())

    def _spot(self, name):
        """A point of the canvas in the widest box of that name, above its label."""
        return self.browser.evaluate(
            f"""chart.drawn.filter(at => at.box.frame.name === {json.dumps(name)})
                  .sort((a, b) => b.width - a.width).map(at => [at.x + 1, at.y + 1])[0]"""
        )

    def _in_window(self, element, x, y):
        left, top = self.browser.evaluate(
            f"(({{x, y}}) => [x, y])(element('{element}').getBoundingClientRect())"
        )
        return left + x, top + y

    def colour(self, name):
        """The hue in degrees, the lightness and the saturation that a box is painted in."""
        x, y = self._spot(name)
        *colour, opacity = self.browser.evaluate(
            f"""(() => {{
              const pen = new OffscreenCanvas(1, 1).getContext("2d");
              pen.drawImage(chart.canvas, -{x} * devicePixelRatio, -{y} * devicePixelRatio);
              return [...pen.getImageData(0, 0, 1, 1).data];
            }})()"""
        )
        assert opacity == 255, f"{name} is not painted"
        hue, lightness, saturation = colorsys.rgb_to_hls(*(part / 255 for part in colour))
        return round(360 * hue), lightness, saturation

    def hover(self, name):
        self.browser.move(*self._in_window("canvas", *self._spot(name)))
        self.settle()
        return self.tooltip()

    def click_box(self, name):
        self.browser.click(*self._in_window("canvas", *self._spot(name)))
        self.settle()

    def click(self, element):
        self.browser.click(*self._in_window(element, 5, 5))
        self.settle()

    def press(self, *keys):
        for key in keys:
            self.browser.press(key)
        self.settle()

    def travel(self, steps):
        """Back or Forward."""
        self.browser.evaluate(
            f"""new Promise(done => {{
              addEventListener("popstate", () => done(), {{once: true}});
              history.go({steps});
            }})"""
        )
        self.settle()

    def scroll_to_end(self):
        self.browser.evaluate("chart.scroller.scrollTop = 1e9; chart.redraw()")
        self.settle()

    def edges(self, element):
        return self.browser.evaluate(f"element('{element}').getBoundingClientRect().toJSON()")

    def tab_to(self, element):
        for _ in range(10):
            if self.focused() == element:
                return
            self.browser.press("Tab")
        raise AssertionError(f"Tab does not reach {element}")

    def choose_next(self, element):
        """Moves a list to its next option, by keys."""
        self.tab_to(element)
        self.press("ArrowDown")
