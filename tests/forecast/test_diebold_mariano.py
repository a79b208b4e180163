import numpy as np
import pytest
from made_up import noise, timed, with_signal
from made_up_series import job
from scipy import signal, stats

from gaelm_ray.stored.statistics import diebold_mariano


def test_with_no_persistence_it_is_the_t_test():
    gaps = np.array([1.0, -0.5, 2.0, 0.3, 1.2, -0.1, 0.8, 0.4, 1.5, -0.7])
    assert diebold_mariano(gaps).p == pytest.approx(stats.ttest_1samp(gaps, 0).pvalue)


@pytest.mark.parametrize("persistence", [0, 0.5, 0.9])
@pytest.mark.parametrize(("periods", "horizon"), [(20, 1), (40, 6), (100, 1), (100, 12), (500, 24)])
def test_equally_good_forecasters_are_seldom_called_different(periods, horizon, persistence):
    rng, called = np.random.default_rng(0), 0
    for _ in range(1000):
        shocks = signal.lfilter([1], [1, -persistence], rng.normal(size=(2, periods + horizon + 49)))[:, 50:]
        errors = np.lib.stride_tricks.sliding_window_view(shocks, horizon, axis=1).cumsum(axis=2)
        first, second = np.square(errors).mean(axis=2)
        called += diebold_mariano(first - second, horizon - 1).p < 0.05
    print(f"{periods} periods, horizon {horizon}, persistence {persistence}: {called / 10} %")
    assert called <= 70


def test_a_real_gain_is_found():
    rng = np.random.default_rng(0)
    p = [diebold_mariano(rng.normal(size=200) ** 2 - 2 * rng.normal(size=200) ** 2).p for _ in range(100)]
    assert np.mean(np.less(p, 0.05)) > 0.9


@pytest.mark.parametrize("classes", [False, True])
def test_an_ordered_split_is_tested_over_its_periods(classes, tmp_path):
    rng = np.random.default_rng(0)
    frame = timed(with_signal(noise(rng, 400), rng)).sample(frac=1, random_state=rng)
    frame = frame.assign(y=frame.y > 1) if classes else frame
    row = job(frame, tmp_path, method="elm", drop="date").trivial.iloc[0]
    assert row.outcome == "better" and row.ci_low < row.difference < row.ci_high and row.ci_low * row.ci_high > 0
