import os
import subprocess
import sys

import cv2
import numpy as np
import onnx

from elfie.networks.model_files import find_model_files
from elfie.networks.sface import SFace
from elfie.networks.yunet import YuNet
from tests.synthetic_frames import render_cached_photo


def test_rewritten_sface_embedding_matches_opencv(shared, tmp_path):
    model_path = find_model_files(shared / "models").sface
    crop = cv2.resize(render_cached_photo(0)[80:320, 80:320], (112, 112))
    # OpenCV also rejects a graph that lists its weights as inputs. The layers are unmodified.
    published = onnx.load(model_path)
    del published.graph.input[1:]
    onnx.save(published, tmp_path / "sface.onnx")
    expected = cv2.FaceRecognizerSF.create(str(tmp_path / "sface.onnx"), "").feature(crop)[0]
    np.testing.assert_allclose(SFace(model_path).compute_outputs(crop).embedding, expected, atol=1e-2)


def test_yunet_landmarks_match_opencv(shared):
    model_path = find_model_files(shared / "models").yunet
    expected = cv2.FaceDetectorYN.create(str(model_path), "", (400, 400)).detect(render_cached_photo(0))[1][0]
    landmarks, scores = YuNet(model_path).detect_candidates(render_cached_photo(0), 0.5)
    np.testing.assert_allclose([*landmarks[scores.argmax()].flat, scores.max()], expected[4:], atol=0.01)


def test_telemetry_is_disabled_before_onnxruntime_is_imported():
    script = """
import os, sys
def audit_import(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ["ORT_DISABLE_TELEMETRY"], flush=True)
        os._exit(0)
sys.addaudithook(audit_import)
import elfie.identity.sface_features
"""
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "0"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True) == "1\n"
