import numpy as np
import pytest
from truth import reference_csv


def _images(reference, name):
    images = np.load(reference / f"{name}.npz")["images"]
    return images.reshape(len(images), -1).astype(float)


@pytest.fixture(scope="session")
def faces(reference):
    return _images(reference, "isomap_faces_32x32")


@pytest.fixture(scope="session")
def twos(reference):
    return _images(reference, "mnist_twos")


@pytest.fixture(scope="session")
def ekman(reference):
    return (1 - reference_csv(reference, "ekman_similarity")).round(12)
