"""The speed that a policy is told."""

import numpy as np

from netsel import Ns2Trace, Still, Waypoints


def speeds_mps(route, times_s):
    return route.track(100, None).speeds_mps(np.array(times_s, float)).tolist()


def test_speed_is_that_of_the_leg_just_walked():
    walk = Waypoints(points_m=[(0, 0), (6, 8)], speed_mps=2, pauses_s=[0, 3])
    assert speeds_mps(walk, [1, 5, 5.001, 8, 11.5]) == [2, 2, 0, 0, 2]
    assert speeds_mps(Still(position_m=(1, 2)), [0, 7]) == [0, 0]


def test_a_jump_is_no_speed():
    trip = Ns2Trace(points=((0, 0, 0), (4, 12, 0), (4, 500, 0), (6, 502, 0)))
    np.testing.assert_allclose(speeds_mps(trip, [2, 4, 5, 50]), [3, 3, 1, 0], rtol=1e-5)
