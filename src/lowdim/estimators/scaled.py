"""What classical and least-stress scaling share: landmarks, and their table on request."""

from collections.abc import Callable

from sklearn.utils.validation import check_is_fitted

from lowdim.arrays import Floats, Indices
from lowdim.distances.conversions import table_of
from lowdim.distances.inputs import Dataset
from lowdim.distances.pairs import ALL, CompleteDistances, Distances, Selection, complete
from lowdim.estimators.base import Embedder
from lowdim.scaling.landmarks import Landmarks, choose_landmarks, extend, landmark_count


class Scaled(Embedder):
    """A method that maps all the distances among its points, or among its landmarks."""

    n_landmarks: int | None
    _landmarks: Landmarks | None

    def _place_among(self, distances: CompleteDistances) -> Floats:
        """Places on the map of the chosen points, given the distances to those."""
        raise NotImplementedError

    def _choose(self, data: Dataset, check_size: Callable[[int], None]) -> Selection:
        """The points to map directly, if their number passes ``check_size``."""
        n = data.distances.shape[0]
        count = landmark_count(self.n_landmarks, n, self.n_components)
        check_size(count)
        return ALL if count == n else choose_landmarks(data.complete, count)

    def _extend(self, data: Dataset, chosen: Selection, own: Floats, rotate: bool = True) -> Floats:
        """The map of all points, from that of the chosen ones."""
        self._data, self._landmarks = data, None
        if isinstance(chosen, slice):
            return own
        placed = self._place_among(data.complete.take(ALL, chosen))
        self._landmarks, coordinates = extend(chosen, own, placed, data.duplicates.counts, rotate)
        return coordinates

    def _place(self, distances: Distances) -> Floats:
        if not self._landmarks:
            return self._place_among(complete(distances))
        to_landmarks = complete(distances).take(ALL, self._landmarks.points)
        return self._landmarks.apply(self._place_among(to_landmarks))

    @property
    def landmarks_(self) -> Indices | None:
        check_is_fitted(self)
        return self._data.duplicates.first_rows[self._landmarks.points] if self._landmarks else None

    @property
    def dissimilarity_matrix_(self) -> Floats:
        check_is_fitted(self)
        with self._running():
            return table_of(self._data)
