from elfie_app.window.qt_startup import describe_missing_library


def test_missing_library_message_has_library_and_packages():
    text = describe_missing_library(
        ImportError("libEGL.so.1: cannot open shared object file: No such file or directory")
    )
    assert "libEGL.so.1;" in text
    assert "apt install libegl1" in text
