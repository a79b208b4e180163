"""An edited loss or search never passes for the one whose runs are stored, and an unedited one always does."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from samples import write_table

import gaelm_ray
from gaelm_ray.experiment.job import load_job

HELPER = "KNOB = EDIT\ndef scale(x):\n    return x * KNOB\n"
# Each defines `f`, which depends on EDIT: in its own file, or in the module `helper`.
KINDS = {
    "constant": "def f(a, p): return EDIT",
    "default": "def f(a, p, k=EDIT): return k",
    "keyword default": "def f(a, p, *, k=EDIT): return k",
    "global": "K = EDIT\ndef f(a, p): return K",
    "comprehension": "def f(a, p): return sum([x * EDIT for x in a])",
    "global in a comprehension": "K = EDIT\ndef f(a, p): return sum(x * K for x in a)",
    "global in a lambda": "K = EDIT\ndef f(a, p): return (lambda: K)()",
    "global in an inner class": "K = EDIT\ndef f(a, p):\n class C: k = K\n return C.k",
    "closure": "def make(k): return lambda a, p: k\nf = make(EDIT)",
    "partial": "import functools\ndef g(a, p, k): return k\nf = functools.partial(g, k=EDIT)",
    "named partial": "import functools as t\ndef g(a, p, k): return k\nf = t.update_wrapper(t.partial(g, k=EDIT), g)",
    "own decorator": "import functools\ndef times(k):\n return lambda g: functools.wraps(g)(lambda a, p: k * g(a, p))\n"
    "@times(EDIT)\ndef f(a, p): return 1",
    "dispatch": "import functools\n@functools.singledispatch\ndef f(a, p): pass\nf.register(int, lambda a, p: EDIT)",
    "table of functions": "G = {'x': [lambda: EDIT]}\ndef f(a, p): return G['x'][0]()",
    "library object": "from scipy.stats import norm\nd = norm(scale=EDIT)\ndef f(a, p): return d.logpdf(a)",
    "shared generator": "from random import gauss\nfrom numpy.random import rand\nf = lambda: (gauss, rand, EDIT)",
    "library method": "import numpy as np\ndot = np.full(3, EDIT).dot\ndef f(a, p): return dot(a)",
    "function attribute": "def f(a, p): return f.k\nf.k = EDIT",
    "class attribute": "class f:\n k = EDIT\n def ask(self): return self.k",
    "inherited attribute": "class B: k = EDIT\nclass f(B):\n def ask(self): return super().k",
    "static method": "class f:\n @staticmethod\n def k(): return EDIT",
    "class method": "class f:\n @classmethod\n def k(cls): return EDIT",
    "property": "class f:\n @property\n def k(self): return EDIT",
    "cached property": "import functools\nclass f:\n @functools.cached_property\n def k(self): return EDIT",
    "nested class": "class f:\n class C: k = EDIT",
    "abstract class": "import abc\nclass f(abc.ABC):\n k = EDIT",
    "instance": "class C:\n def __call__(self, a, p): return self.k\nf = C()\nf.k = EDIT",
    "slots": "class C:\n __slots__ = 'k',\nc = C()\nc.k = EDIT\ndef f(a, p): return c.k",
    "bound method": "class C:\n k = EDIT\n def loss(self, a, p): return self.k\nf = C().loss",
    "dataclass": "import dataclasses as d\n@d.dataclass\nclass C: k: int = EDIT\nc = C()\ndef f(a, p): return c.k",
    "named tuple": "import collections as c\nT = c.namedtuple('T', 'k')(EDIT)\ndef f(a, p): return T.k",
    "enum": "import enum\nclass C(enum.Enum): K = EDIT\ndef f(a, p): return C.K.value",
    "namespace": "import types\nc = types.SimpleNamespace(k=EDIT, o=object())\ndef f(a, p): return c.k",
    "set": "S = {'a', 'b', 'c', 'dEDIT'}\ndef f(a, p): return len(S) + (a in {'x', 'y', 'z'})",
    "long array": "import numpy as np\nW = np.ones(9999)\nW[5000] = EDIT\ndef f(a, p): return W.sum()",
    "array's shape": "import numpy as np\nW = np.ones(6).reshape(EDIT, -1)\ndef f(a, p): return len(W)",
    "long frame": "import pandas as pd\nW = pd.DataFrame({'w': range(999), 't': 'x'})\nW.loc[500, 'w'] = EDIT\n"
    "def f(a, p): return W.w.sum()",
    "generator": "import numpy as np\nrng = np.random.default_rng(EDIT)\ndef f(a, p): return rng.random()",
    "fitted tree": "from sklearn.tree import DecisionTreeRegressor as T\n"
    "t = T(random_state=0).fit([[0], [1]], [0, EDIT])\ndef f(a, p): return t.predict(a)",
    "library function": "import numpy as np\ng = [0, 0, np.mean, np.median][EDIT]\ndef f(a, p): return g(a)",
    "library module": "import math, cmath\nm = [0, 0, math, cmath][EDIT]\ndef f(a, p): return m.e",
    "cache": "import functools\n@functools.cache\ndef g(): return EDIT\ndef f(a, p): return g()",
    "library decorator": "import numpy as np\n@np.errstate(all='ignore')\ndef f(a, p): return EDIT",
    "vectorized": "import numpy as np\ng = np.vectorize(lambda x: EDIT)\ndef f(a, p): return g(a)",
    "compiled": "import numba\n@numba.njit\ndef f(a, p): return EDIT",
    "compiled for arrays": "import numba\n@numba.vectorize\ndef g(x): return EDIT\ndef f(a, p): return g(a)",
    "recursion": "def g(n): return h(n)\ndef h(n): return g(n - 1) if n else EDIT\ndef f(a, p): return g(3)",
    "long chain": "def g0(): return EDIT\n"
    + "".join(f"def g{n + 1}(): return g{n}()\n" for n in range(30))
    + "def f(a, p): return g30()",
    "what pickle refuses": "import logging, sys, threading, types\nlock, log = threading.Lock(), logging.getLogger()\n"
    "out, K = sys.stderr, types.MappingProxyType({'k': EDIT})\ndef f(a, p): return lock, log, out, K['k']",
    "lookup by text": "K = EDIT\ndef f(a, p): return globals()['K']",
    "imported helper": "from helper import scale\ndef f(a, p): return scale(a)",
    "helper's module": "import helper\ndef f(a, p): return helper.scale(a)",
    "helper by getattr": "import helper\ndef f(a, p): return getattr(helper, 'KNOB')",
    "import inside": "def f(a, p):\n from helper import scale\n return scale(a)",
    "import by text": "import importlib\ndef f(a, p): return importlib.import_module('helper').KNOB",
}
DIGESTS = """
import json, pathlib
from gaelm_ray.experiment.job import load_job
jobs = sorted(pathlib.Path().glob("*/job.toml"))
print(json.dumps({job.parent.name: str(load_job(job, {}).methods["classic"].loss) for job in jobs}))
"""
QUICK = {"method": "classic", "population": 4, "generations": 1, "repeats": 1, "hidden": 3, "save": "none"}


def write_job(folder, code, edit, above=""):
    folder.mkdir(exist_ok=True)
    (folder / "job.toml").write_text('data = "iris"\nmethod = "classic"\nloss = "mine:f"', encoding="utf-8")
    for name, text in (("mine", code), ("helper", HELPER)):
        (folder / f"{name}.py").write_text(above + text.replace("EDIT", str(edit)), encoding="utf-8")
    return folder / "job.toml"


def loss_of(job):
    return load_job(job, {}).methods["classic"].loss


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_edit_is_seen_without_a_restart(tmp_path, kind):
    first, edited, restored = (loss_of(write_job(tmp_path, KINDS[kind], edit)) for edit in (2, 3, 2))
    assert first == restored != edited


def test_unedited_code_is_the_same_in_another_process_and_folder(tmp_path_factory):
    found = []
    for seed in "12":
        folder = tmp_path_factory.mktemp("jobs")
        for number, code in enumerate(KINDS.values()):
            write_job(folder / str(number), code, 2)
        environment = os.environ | {"PYTHONHASHSEED": seed}
        printed = subprocess.check_output([sys.executable, "-c", DIGESTS], cwd=folder, env=environment)
        found.append(json.loads(printed))
    assert found[0] == found[1] and len(found[0]) == len(KINDS)


@pytest.mark.parametrize("kind", ["static method", "helper's module", "dataclass"])
def test_comments_and_unrelated_code_are_no_edit(tmp_path, kind):
    first = loss_of(write_job(tmp_path, KINDS[kind], 2))
    assert loss_of(write_job(tmp_path, KINDS[kind], 2, "# a note\n\ndef other(): return 1\n")) == first


@pytest.mark.parametrize("kind", ["global in a comprehension", "class attribute", "namespace", "cache"])
def test_a_notebooks_cell_counts_by_what_it_defines(kind):
    def run_cell(edit, number):
        notebook = {"__name__": "__main__", "In": ["..."] * number}
        exec(compile(KINDS[kind].replace("EDIT", str(edit)), f"<cell {number}>", "exec"), notebook)
        return load_job("iris", {"loss": notebook["f"]}).methods["classic"].loss

    assert run_cell(2, 1) == run_cell(2, 2) != run_cell(3, 3)


def test_what_a_loss_changes_as_it_runs_is_no_edit(tmp_path):
    state = {"calls": 0, "power": 1}

    def loss(actual, predicted):
        state["calls"] += 1
        return np.mean(np.abs(actual - predicted) ** state["power"])

    def label():
        return gaelm_ray.run(table, loss=loss, out=tmp_path / "out", backend="inline", **QUICK).runs.method[0]

    table = write_table(tmp_path / "crops.csv")
    assert label() == "classic" and (calls := state["calls"])
    assert label() == "classic" and state["calls"] == calls
    state["power"] = 2
    assert label().startswith("classic+loss=")


def test_a_module_that_fails_to_load_is_named(tmp_path):
    with pytest.raises(gaelm_ray.InputError, match=r"cannot load 'mine:f' \(SyntaxError"):
        loss_of(write_job(tmp_path, "def f(:", 2))
