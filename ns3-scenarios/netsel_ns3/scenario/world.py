"""What a scenario fixes for every seed: positions, mean path loss, coverage and epochs."""

import functools
import math
import zlib
from collections.abc import Callable, Iterator

import msgspec
import numpy as np

from netsel_ns3.scenario.networks import AnyNetwork
from netsel_ns3.scenario.networks.base import radio_domains
from netsel_ns3.scenario.routes import Track, check_turns
from netsel_ns3.scenario.scenario import Scenario

STEP_S = 0.1
TERMINAL_HEIGHT_M = 1.5
_OBSTACLE_EDGE_M = 2.0
_SHADOWING_WAVES = 64
# A run has up to ten million. Arrays from 128 kB up would each get fresh pages from the system.
_STEPS_AT_ONCE = 8000


def loss_at_1m_db(network: AnyNetwork) -> float:
    """Free-space loss over the first metre."""
    centre_mhz, _ = network.band_mhz
    return 20 * math.log10(4 * math.pi * centre_mhz * 1e6 / 299_792_458)


@functools.lru_cache(maxsize=1)
def _known_epochs(_scenario: bytes) -> dict[int, tuple[np.ndarray, np.ndarray]]:
    """By user. One command asks several worlds of the same scenario, and a long walk is slow."""
    return {}


class World:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self._steps = math.ceil(scenario.end_s / STEP_S) + 1
        self.tracks: list[Track] = []
        for user, route in enumerate(scenario.users):
            self.tracks.append(route.track(scenario.end_s, self._rng("route", str(user))))
            check_turns(sum(len(track.times_s) for track in self.tracks))
        # All the tables together could take 400 MB, and ns-3 keeps a copy of each.
        self.user_loss_db = functools.lru_cache(maxsize=1)(self._user_loss_db)

    @property
    def grid_s(self) -> np.ndarray:
        """The times at which the mean path loss of a moving user is sampled."""
        return np.arange(self._steps) * STEP_S

    def background_positions_m(self, network: AnyNetwork) -> np.ndarray:
        """Spread evenly over a ring. Adding terminals leaves the earlier ones in place."""
        draws = self._rng("terminals", network.name).random((network.background_terminals, 2))
        inner_m, outer_m = network.terminal_distance_m
        radii_m = np.sqrt(inner_m**2 + draws[:, :1] * (outer_m**2 - inner_m**2))
        angles = 2 * np.pi * draws[:, 1:]
        return network.position_m + radii_m * np.hstack([np.cos(angles), np.sin(angles)])

    def loss_db(self, network: AnyNetwork, positions_m: np.ndarray) -> np.ndarray:
        """Mean path loss from a cell to each position: everything but fading."""
        model = network.propagation
        ground_m = np.hypot(*(positions_m - network.position_m).T)
        distance_m = np.hypot(ground_m, network.height_m - TERMINAL_HEIGHT_M).clip(min=1)
        loss_db = loss_at_1m_db(network) + 10 * model.exponent * np.log10(distance_m)
        for obstacle in self.scenario.obstacles:
            depth_m = obstacle.radius_m - np.hypot(*(positions_m - obstacle.centre_m).T)
            loss_db += obstacle.loss_db * (depth_m / _OBSTACLE_EDGE_M + 0.5).clip(0, 1)
        return loss_db + model.extra_loss_db + self._shadowing_db(network, positions_m)

    def outages_s(self, network: AnyNetwork) -> list[tuple[float, float]]:
        starts_s = [self.scenario.time_at_s(outage.at_fraction) for outage in network.outages]
        return [
            (start_s, round(start_s + outage.duration_s, 6))
            for start_s, outage in zip(starts_s, network.outages, strict=True)
        ]

    def signal_db(self, network: int, users: np.ndarray, times_s: np.ndarray) -> np.ndarray:
        """Mean signal above the network's sensitivity, for each pair of user and time."""
        loss_db = self._mean_loss_db(network, users, times_s)
        return self.scenario.networks[network].max_loss_db - loss_db

    def covered(self, network: int, users: np.ndarray, times_s: np.ndarray) -> np.ndarray:
        covered = np.empty(len(times_s), bool)
        for part in _stretches(len(times_s)):
            covered[part] = self._works(network, self._loss_on_air_db(users[part], times_s[part]))
        return covered

    def movement(self, users: np.ndarray, times_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The position in metres and the speed in m/s, for each pair of user and time."""
        positions_m, speeds_mps = np.empty((len(times_s), 2)), np.empty(len(times_s))
        for user in np.unique(users):
            own, track = users == user, self.tracks[user]
            positions_m[own] = track.positions_m(times_s[own])
            speeds_mps[own] = track.speeds_mps(times_s[own])
        return positions_m, speeds_mps

    def covers(self, network: int, positions_m: np.ndarray) -> np.ndarray:
        """Coverage on the map, while every cell is on the air."""
        return self._works(network, lambda x: self.loss_db(self.scenario.networks[x], positions_m))

    def load_changes_s(self) -> list[float]:
        """The times at which any network's load steps, or a ramp starts or ends."""
        fractions = {
            fraction
            for network in self.scenario.networks
            for load in network.load
            for fraction in (load.at_fraction, load.at_fraction + load.ramp_fraction)
        }
        return sorted({self.scenario.time_at_s(x) for x in fractions if 0 < x < 1})

    def epochs(self, users: np.ndarray, times_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each user's epoch at these times, and an id that epochs of equal conditions share."""
        epoch, condition = np.zeros((2, len(times_s)), int)
        ids: dict[bytes, int] = {}
        for user in np.unique(users):
            starts_s, states = self.epoch_starts(int(user))
            own = users == user
            epoch[own] = np.searchsorted(starts_s, times_s[own], side="right") - 1
            known = np.array([ids.setdefault(state.tobytes(), len(ids)) for state in states])
            condition[own] = known[epoch[own]]
        return epoch, condition

    def epoch_starts(self, user: int) -> tuple[np.ndarray, np.ndarray]:
        """When each epoch starts, and its load phase, route segment and coverage."""
        known = self._epochs_by_user
        if user not in known:
            parts = [_changes(x, self._states(user, x)) for x in self._moments_s(user) if len(x)]
            known[user] = _changes(*map(np.concatenate, zip(*parts, strict=True)))
        return known[user]

    @functools.cached_property
    def _epochs_by_user(self) -> dict[int, tuple[np.ndarray, np.ndarray]]:
        return _known_epochs(msgspec.msgpack.encode(self.scenario))

    def _moments_s(self, user: int) -> Iterator[np.ndarray]:
        """The times at which an epoch could start, in order and a stretch at a time."""
        scenario, track = self.scenario, self.tracks[user]
        outages_s = [x for n in scenario.networks for outage in self.outages_s(n) for x in outage]
        events_s = np.unique(
            np.concatenate([[scenario.warmup_s], track.times_s, self.load_changes_s(), outages_s])
        )
        steps = self._steps if len(track.times_s) > 1 else 1
        for first in range(0, steps, _STEPS_AT_ONCE):
            last = min(first + _STEPS_AT_ONCE, steps)
            grid_s = (np.arange(first, last + 1) * STEP_S).round(6)
            edges = np.searchsorted(events_s, [grid_s[0], grid_s[-1] if last < steps else np.inf])
            times_s = np.union1d(grid_s[:-1], events_s[slice(*edges)])
            yield times_s[(times_s >= scenario.warmup_s) & (times_s < scenario.time_at_s(1))]

    def _states(self, user: int, times_s: np.ndarray) -> np.ndarray:
        loss_db = self._loss_on_air_db(np.full(len(times_s), user), times_s)
        return np.column_stack(
            [
                np.searchsorted(self.load_changes_s(), times_s, side="right"),
                self.tracks[user].segments_at(times_s),
                *(self._works(index, loss_db) for index in range(len(self.scenario.networks))),
            ]
        ).astype(np.int32)

    def _loss_on_air_db(
        self, users: np.ndarray, times_s: np.ndarray
    ) -> Callable[[int], np.ndarray]:
        @functools.cache
        def of_network(index: int) -> np.ndarray:
            loss_db = self._mean_loss_db(index, users, times_s)
            for from_s, until_s in self.outages_s(self.scenario.networks[index]):
                loss_db[(from_s <= times_s) & (times_s < until_s)] = np.inf
            return loss_db

        return of_network

    def _works(self, network: int, loss_db: Callable[[int], np.ndarray]) -> np.ndarray:
        networks = self.scenario.networks
        domain = next(indices for indices in radio_domains(networks) if network in indices)
        others = ((networks[index], loss_db(index)) for index in domain if index != network)
        return networks[network].covers(loss_db(network), others, self.scenario.attributes)

    def _mean_loss_db(self, network: int, users: np.ndarray, times_s: np.ndarray) -> np.ndarray:
        steps = np.floor(times_s / STEP_S + 1e-6).astype(int).clip(0, self._steps - 1)
        loss_db = np.empty(len(times_s))
        for user in np.unique(users):
            own = users == user
            moves = len(self.tracks[user].times_s) > 1
            loss_db[own] = self._loss_at_steps_db(network, user, steps[own] if moves else range(1))
        return loss_db

    def _user_loss_db(self, network: int, user: int) -> np.ndarray:
        """Mean path loss on `grid_s`, or a single value for a user who stands still."""
        moves = len(self.tracks[user].times_s) > 1
        return self._loss_at_steps_db(network, user, range(self._steps if moves else 1))

    def _loss_at_steps_db(self, network: int, user: int, steps: np.ndarray | range) -> np.ndarray:
        loss_db = np.empty(len(steps))
        for part in _stretches(len(steps)):
            some = steps[part]
            times_s = (
                np.arange(some.start, some.stop) if isinstance(some, range) else some
            ) * STEP_S
            positions_m = self.tracks[user].positions_m(times_s)
            loss_db[part] = self.loss_db(self.scenario.networks[network], positions_m)
        return loss_db

    def _shadowing_db(self, network: AnyNetwork, positions_m: np.ndarray) -> np.ndarray:
        """A Gaussian field as a sum of plane waves, with correlation exp(-(d/distance)²)."""
        model, field = network.propagation, np.zeros(len(positions_m))
        if model.shadowing_db:
            rng = self._rng("shadowing", network.name)
            x_m, y_m = positions_m.T.copy()
            for _ in range(_SHADOWING_WAVES):
                wave = rng.normal(0, math.sqrt(2) / model.shadowing_distance_m, 2)
                field += np.cos(x_m * wave[0] + y_m * wave[1] + rng.uniform(0, 2 * np.pi))
        return model.shadowing_db * math.sqrt(2 / _SHADOWING_WAVES) * field

    def _rng(self, *names: str) -> np.random.Generator:
        keys = [zlib.crc32(name.encode()) for name in names]
        return np.random.default_rng([self.scenario.world_seed, *keys])


def _stretches(length: int) -> Iterator[slice]:
    return (slice(first, first + _STEPS_AT_ONCE) for first in range(0, length, _STEPS_AT_ONCE))


def _changes(times_s: np.ndarray, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    changed = np.append(True, (states[1:] != states[:-1]).any(axis=1))
    return times_s[changed], states[changed]
