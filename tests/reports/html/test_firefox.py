"""The page in Firefox, which Playwright cannot drive. A script in the page measures it, and prints."""

import json
import shutil
import subprocess
from threading import Timer

import pytest

from reports.formats import render

PREFERENCES = {
    "browser.dom.window.dump.enabled": True,
    # Firefox would otherwise call home as it starts.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}
PROBE = """<script>
addEventListener("load", async () => {
  document.querySelectorAll("details").forEach((fold) => { fold.open = true; });
  document.body.getBoundingClientRect();
  const fonts = [...await document.fonts.ready].filter((font) => font.status === "loaded");
  const boxes = (selector) => [...document.querySelectorAll(selector)]
    .filter((node) => node.checkVisibility())
    .map((node) => [node, ...node.children].map((part) => part.getBoundingClientRect()));
  const share = (selector, holds) => boxes(selector).filter(holds).length / boxes(selector).length;
  let copied;
  getSelection().selectAllChildren([...document.querySelectorAll(".numbers dt")][1]);
  const clipboardData = { setData: (_, text) => { copied = text; } };
  document.dispatchEvent(Object.assign(new Event("copy"), { clipboardData }));
  dump("MEASURED" + JSON.stringify({
    fonts: fonts.map((font) => font.family.replaceAll('"', "")),
    drawn: share("math", ([whole]) => whole.width > 0 && whole.height > 0),
    stacked: share("mfrac", ([, top, bottom]) => top.bottom <= bottom.top + 1),
    raised: share("msup:not(:has(> .prime))",
      ([, base, power]) => power.right > base.right && power.bottom < base.bottom),
    // The font's prime is raised already, so its box belongs beside the letter's.
    primed: share("msup:has(> mi + .prime)", ([, base, prime]) => prime.bottom > base.bottom - 3),
    rooted: share("msqrt", ([whole, first]) => first.left > whole.left + 3),
    source: boxes("annotation").filter(([whole]) => whole.width > 0).length,
    overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
    copied,
  }) + "\\n");
});
</script>"""


def measured(page, folder):
    firefox = shutil.which("firefox-esr") or shutil.which("firefox")
    if not firefox:
        pytest.skip("there is no firefox on PATH")
    (folder / "page.html").write_bytes(page + PROBE.encode())
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in PREFERENCES.items())
    (folder / "user.js").write_text("".join(lines))
    command = [firefox, "--headless", "--no-remote", "--width=500", "--profile", folder, folder / "page.html"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        (patience := Timer(300, process.kill)).start()
        found = next((line for line in process.stdout if line.startswith("MEASURED")), None)
        patience.cancel()
        process.terminate()
    assert found, "Firefox never finished the page"
    return json.loads(found.removeprefix("MEASURED"))


def test_firefox_lays_out_every_formula_and_copies_one_as_latex(l0_report, tmp_path):
    found = measured(render(l0_report, ["html"])["report.html"], tmp_path)
    assert {"Report Math", "Report Text"} <= set(found.pop("fonts"))
    assert r"$Q(c\sqrt{I})$" in found.pop("copied")
    assert (found.pop("source"), found.pop("overflow")) == (0, 0)
    assert found == dict.fromkeys(("drawn", "stacked", "raised", "primed", "rooted"), 1)
