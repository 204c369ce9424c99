"""From Enter to the next item on screen, in Chromium, against a real server on loopback.

python -m benchmarks.desk [ITEMS]
"""

import os
import shutil
import sys
from statistics import median

from benchmarks.harness import percentile, running_server, scratch_install
from benchmarks.reviewers import session_of
from benchmarks.seed import seed_project

LABELS = 400
# A new worker spends its first seconds counting figures, which the first labels feel.
FIRST_LABELS = 100
WARM_UP = 5

# Times from the key's own timestamp to just after the first frame that holds the new item.
WATCH = """() => {
  window.nextItem = new Promise((resolve) => {
    document.addEventListener("keydown", (key) => {
      const painted = () => requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - key.timeStamp)));
      document.addEventListener("htmx:afterSwap", painted, { once: true });
    }, { once: true, capture: true });
  });
}"""


def main() -> None:
    from playwright.sync_api import sync_playwright

    scratch_install()
    from django.conf import settings

    seeded = seed_project(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000, 0)
    cookie = session_of(seeded.reviewers[0])
    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    times = []
    with running_server() as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        context = browser.new_context(viewport={"width": 1366, "height": 768})
        context.add_cookies([{"name": settings.SESSION_COOKIE_NAME, "value": cookie, "url": address}])
        page = context.new_page()
        page.goto(f"{address}/p/{seeded.project.slug}/review/")
        fetched = page.evaluate("performance.getEntriesByType('resource').map(r => [r.name, r.decodedBodySize])")
        loaded = [size for name, size in fetched if name.endswith((".js", ".css"))]
        for _ in range(WARM_UP + LABELS):
            page.keyboard.type("11", delay=50)
            page.evaluate(WATCH)
            page.keyboard.press("Enter")
            times.append(page.evaluate("window.nextItem"))
        browser.close()
    times = times[WARM_UP:]
    print(f"Enter to the next item on screen: median {median(times):.0f} ms, p95 {percentile(times, 0.95):.0f} ms")
    print(f"The first {FIRST_LABELS} labels: p95 {percentile(times[:FIRST_LABELS], 0.95):.0f} ms")
    print(f"Script and style: {sum(loaded) / 1000:.0f} KB in {len(loaded)} files, uncompressed")


if __name__ == "__main__":
    main()
