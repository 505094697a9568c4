"""Checks that the installed inspector serves every file of the page that the checkout has."""

import subprocess
import sys
import urllib.request
from pathlib import Path

page = Path(sys.argv[1], "crafter_debug/_inspector/page")
files = [x for x in page.rglob("*") if x.is_file() and x.suffix != ".ts"]
opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
command = [sys.executable, "-m", "crafter_debug", "ui", "--no-open"]
with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
    try:
        address = server.stdout.readline().strip()
        for file in files:
            with opener.open(address + file.relative_to(page).as_posix(), timeout=60) as response:
                assert response.read() == file.read_bytes(), file
    finally:
        server.terminate()
assert files
print(f"the inspector serves its {len(files)} files")
