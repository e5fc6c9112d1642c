"""The Khronos glTF validator, which `make viewer` installs with npm."""
import json
import shutil
import subprocess
from pathlib import Path

import pytest

CLIENTS = Path(__file__).resolve().parents[2] / "clients"
SCRIPT = """
const fs = require("fs"), path = require("path"), file = process.argv[1];
const read = async (name) => new Uint8Array(fs.readFileSync(name));
const externalResourceFunction = (uri) => read(path.join(path.dirname(file), decodeURI(uri)));
read(file)
  .then((bytes) => require("gltf-validator").validateBytes(bytes, { externalResourceFunction }))
  .then((report) => console.log(JSON.stringify(report.issues.messages)));
"""


def assert_valid(path):
    """No errors and no warnings."""
    if not shutil.which("node") or not (CLIENTS / "node_modules/gltf-validator").is_dir():
        pytest.skip("needs the Khronos validator: run `make viewer`")
    result = subprocess.run(["node", "--input-type=commonjs", "-e", SCRIPT, path], cwd=CLIENTS,
                            capture_output=True, check=True, timeout=120)
    faults = [message for message in json.loads(result.stdout) if message["severity"] < 2]
    assert not faults, faults
