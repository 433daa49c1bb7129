"""The official `qwen-tts` package, in a virtual environment of its own because it pins an old transformers.

Scripts that run there import this module too, so it imports none of the product.
"""

import subprocess
import sys
import sysconfig
import types
import venv
from importlib.machinery import ModuleSpec
from pathlib import Path

from filelock import FileLock

from tests.models import CACHE

_PACKAGE = "qwen-tts==0.1.1"
_DEPENDENCIES = ["transformers==4.57.3", "accelerate==1.12.0", "librosa==0.11.0", "einops==0.8.2"]
_PROJECT = Path(__file__).parents[3]


def run(module, *arguments):
    """Run one of our modules in the official environment."""
    subprocess.run([python(), "-m", module, *arguments], cwd=_PROJECT, check=True)


def load(folder, **options):
    """Inside that environment: the official model."""
    # Only its unused 25 Hz codec needs these.
    for name in ("sox", "torchaudio", "torchaudio.compliance", "torchaudio.compliance.kaldi"):
        module = sys.modules[name] = types.ModuleType(name)
        module.__spec__ = ModuleSpec(name, None)
    sys.modules["kernels"] = None  # if our environment has it, it is too new for that transformers
    from qwen_tts import Qwen3TTSModel

    return Qwen3TTSModel.from_pretrained(str(folder), **options)


def python():
    """The environment's interpreter. The first call builds the environment."""
    folder = CACHE / "qwen-tts-official"
    interpreter, stamp = folder / "bin/python", folder / "installed.txt"
    wanted = str([_PACKAGE, *_DEPENDENCIES])
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        is_current = interpreter.exists() and stamp.exists() and stamp.read_text() == wanted
        if not is_current:
            venv.create(folder, clear=True, symlinks=True, with_pip=True)
        # Our own packages come after its own, which lends it torch.
        packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
        (packages / "voicebooth.pth").write_text(sysconfig.get_path("purelib"))
        if not is_current:
            install = [interpreter, "-m", "pip", "install", "--quiet", "--no-compile", "--no-warn-conflicts"]
            subprocess.run([*install, *_DEPENDENCIES], check=True)
            subprocess.run([*install, "--no-deps", _PACKAGE], check=True)
            stamp.write_text(wanted)
    return interpreter
