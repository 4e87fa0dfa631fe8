"""Weighs wend with many sessions, after many steps, and during a large download. Linux only."""

import argparse
import os

from checks.harness.processes import family
from checks.harness.site import Request, serve
from checks.harness.workspace import OWN_HOST, Workspace

PAGE = """<!doctype html><title>Page</title><input aria-label=Note><output id=out>0</output>
<button onclick="out.value++; fetch('/count')">Count</button><p id=mark></p>
<script>mark.append('Cookie: ', document.cookie || 'none'); document.cookie = 'seen=1'</script>"""


def sessions(origin: str, number: int) -> bool:
    with Workspace() as work:
        wend = work.mcp(*OWN_HOST)
        weights = []
        for session in range(number):
            if "Cookie: none" not in wend.call("navigate", url=origin, session=f"s{session}"):
                raise RuntimeError("a session has another's cookie")
            if session in (0, number - 1):
                weights.append([process.pss() for process in family(wend.process.pid)])
    first, last = weights
    each = (sum(last) - sum(first)) / (number - 1)
    print(
        f"{number} sessions: {sum(last):.0f} MB in all, {last[0]:.0f} of them wend's, {each:.1f} for each further one"
    )
    return each <= 20


def steps(origin: str, navigations: int) -> bool:
    samples = []
    with Workspace() as work:
        wend = work.mcp(*OWN_HOST)
        own = family(wend.process.pid)[0]
        for number in range(1, navigations + 1):
            wend.call("navigate", url=f"{origin}/{number}")
            for step in range(3):
                wend.call("fill", target='"Note"', value=f"{number} {step}")
                wend.call("click", target='"Count"')
                wend.call("press_key", key="Tab")
            if number % (navigations // 5) == 0:
                samples.append((10 * number, own.megabytes("status", "VmRSS"), len(os.listdir(f"/proc/{own.pid}/fd"))))
    for done, memory, files in samples:
        print(f"After {done:6,} steps: wend has {memory:.1f} MB and {files} open files")
    (_, warm, warm_files), (_, last, last_files) = samples[1], samples[-1]
    # The browser keeps a varying number of connections to the proxy, each of which is two files.
    return last <= warm + 1 and last_files <= warm_files + 12


def download(megabytes: int) -> bool:
    def send_file(request: Request) -> None:
        request.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: application/octet-stream\r\nConnection: close\r\n\r\n")
        for chunk in [bytes(1 << 20)] * megabytes:
            request.wfile.write(chunk)

    with Workspace() as work:
        site, wend = work.site({"/": "<a href=/file>File</a>", "/file": send_file}), work.mcp(*OWN_HOST)
        wend.call("run", flow=f'open {site.origin}\ndownload "File" as file')
        size = sum(file.stat().st_size for file in work.state.glob("runs/*/downloads/*"))
        peak = family(wend.process.pid)[0].megabytes("status", "VmHWM")
    print(f"A download of {size >> 20:,} MB: wend has {peak:.1f} MB at most")
    return size == megabytes << 20 and peak < 50


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=100)
    parser.add_argument("--navigations", type=int, default=1000, help="each is followed by nine other steps")
    parser.add_argument("--download-mb", type=int, default=1024)
    options = parser.parse_args()
    origin = serve(lambda _: PAGE)
    held = [sessions(origin, options.sessions), download(options.download_mb), steps(origin, options.navigations)]
    raise SystemExit(0 if all(held) else "A figure is past its bound.")


if __name__ == "__main__":
    main()
