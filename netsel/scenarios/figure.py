"""Draws a scenario's map and timeline, without simulating."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from netsel.scenarios.loading import load_scenario
from netsel_analysis.report.style import GREY, PAGE_IN, add_legend, colours, paper_style
from netsel_analysis.report.text import plot_text
from netsel_ns3.scenario.load import rate_changes
from netsel_ns3.scenario.scenario import Scenario
from netsel_ns3.scenario.world import World

_MAP_MARGIN_M = 45
_MAP_CELLS = 400
_TIMELINE_POINTS = 2000


def scenario_figure(scenario: str | Path | Scenario) -> Figure:
    """The map around the users, the first user's signal, and each network's offered load."""
    world = World(load_scenario(scenario))
    with paper_style():
        figure = Figure(figsize=(PAGE_IN, 2.9), layout="constrained")
        axes = figure.subplot_mosaic([["map", "signal"], ["map", "load"]], width_ratios=[2, 3])
        colour_of = colours(network.name for network in world.scenario.networks)
        _draw_map(axes["map"], world, colour_of)
        _draw_timeline(axes["signal"], axes["load"], world, colour_of)
        add_legend(figure, [axes["signal"], axes["map"]], columns=8)
    return figure


def _draw_map(axes: Axes, world: World, colour_of: dict[str, str]) -> None:
    points_m = np.vstack([track.points_m for track in world.tracks])
    low_m, high_m = points_m.min(axis=0) - _MAP_MARGIN_M, points_m.max(axis=0) + _MAP_MARGIN_M
    centre_m, half_m = (low_m + high_m) / 2, (high_m - low_m) / 2
    x_m, y_m = np.meshgrid(*np.linspace(low_m, high_m, _MAP_CELLS).T)
    for index, network in enumerate(world.scenario.networks):
        colour = colour_of[network.name]
        covered = world.covers(index, np.column_stack([x_m.ravel(), y_m.ravel()]))
        if covered.any() and not covered.all():
            axes.contour(x_m, y_m, covered.reshape(x_m.shape), [0.5], colors=colour, linewidths=0.6)
        axes.plot(*world.background_positions_m(network).T, ".", color=colour)
        offset_m = network.position_m - centre_m
        beyond = max(np.abs(offset_m / half_m).max() / 0.9, 1)
        axes.plot(*(centre_m + offset_m / beyond), "^", color=colour, markersize=6)
        if beyond > 1:
            axes.annotate(
                f"{np.hypot(*offset_m):.0f} m away",
                tuple(centre_m + offset_m / beyond),
                (0, 5),
                textcoords="offset points",
                ha="right" if offset_m[0] > 0 else "left",
                color=colour,
            )
    for obstacle in world.scenario.obstacles:
        axes.add_patch(Circle(obstacle.centre_m, obstacle.radius_m, color=GREY, label="obstacle"))
    for track in world.tracks:
        axes.plot(*track.points_m.T, "-o", color="black", markevery=[0], label="user")
    axes.set(xlim=(low_m[0], high_m[0]), ylim=(low_m[1], high_m[1]), xlabel="x (m)", ylabel="y (m)")
    axes.set_aspect("equal")


def _draw_timeline(signal: Axes, load: Axes, world: World, colour_of: dict[str, str]) -> None:
    scenario = world.scenario
    times_s = np.linspace(
        scenario.warmup_s, scenario.time_at_s(1), _TIMELINE_POINTS, endpoint=False
    )
    when = np.zeros(len(times_s), int), times_s
    for index, network in enumerate(scenario.networks):
        colour = colour_of[network.name]
        signal_db = np.where(world.covered(index, *when), world.signal_db(index, *when), np.nan)
        signal.plot(times_s, signal_db, color=colour, label=plot_text(network.name))
        offered_mbps = np.zeros(len(times_s))
        for steps in rate_changes(scenario, network).values():
            at_s, rates_mbps = np.transpose([(0, 0), *steps])
            offered_mbps += rates_mbps[np.searchsorted(at_s, times_s, side="right") - 1]
        load.plot(times_s, offered_mbps, color=colour)
    load.sharex(signal)
    signal.set(ylabel="signal above\nsensitivity (dB)", ylim=(0, None))
    load.set(xlabel="time (s)", ylabel="background\nload (Mbit/s)")
    load.set_ylim(-0.5, max(load.get_ylim()[1], 1))
