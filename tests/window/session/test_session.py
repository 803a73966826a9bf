from threadpoolctl import threadpool_info, threadpool_limits

from elfie_app.window.session.session import Session


def test_session_limits_blas_to_one_thread(qapp, fake_cameras):
    with threadpool_limits(2, "blas"):
        Session(None, None, None, None).close()
        assert all(pool["num_threads"] == 1 for pool in threadpool_info() if pool["user_api"] == "blas")
