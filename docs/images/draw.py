"""Draw the README's picture: python docs/images/draw.py"""

from pathlib import Path

from matplotlib.figure import Figure

from lowdim import Isomap, datasets, plot

points, flat = datasets.swiss_roll(3000)
figure = Figure((10, 3.3), layout="constrained")
panels = figure.add_gridspec(1, 2, width_ratios=[1, 2], wspace=0.1)
pair = figure.add_subplot(panels[0], projection="3d"), figure.add_subplot(panels[1])
coordinates = Isomap().fit_transform(points)
plot.data_and_map(points, coordinates, flat[:, 0], color_name="True arc length", ax=pair)
pair[0].set_title("A Swiss roll")
pair[1].set_title("Its Isomap")

figure.savefig(Path(__file__).with_name("swiss_roll.png"), dpi=110)
