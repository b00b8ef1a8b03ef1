import joblib

from numerics.chunks import spread


def test_work_that_is_abandoned_ends_without_a_warning(recwarn):
    with joblib.parallel_config(backend="threading", n_jobs=2):
        results = spread(abs, range(-(10**6), 0))
        assert next(results) == 10**6
        results.close()
    assert not recwarn.list
