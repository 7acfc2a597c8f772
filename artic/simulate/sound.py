"""From sensor positions to sound: a voice through a tube, and hiss where the tube is narrow."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from artic.core.arrays import Array
from artic.simulate.anatomy import N_SECTIONS, airway
from artic.simulate.speakers import Speaker

RATE = 16_000
HOP = 128
"""Samples from one shape of the tube to the next."""

_SIZE = 4 * HOP
_FREQUENCIES = np.fft.rfftfreq(_SIZE, 1 / RATE).astype(np.float32)
_WINDOW = np.hanning(2 * HOP + 1)[:-1].astype(np.float32)
_SOUND_SPEED = 350_000.0  # mm/s, at which a section of a 175 mm tract takes half a sample
_LIP_REFLECTION = 0.8
_WALL_LOSS = 0.985


def tube_response(areas: Array, scale: float, frequencies: Array = _FREQUENCIES) -> Array:
    """Return (time, frequency) the response of a tube of equal sections, 175 mm x ``scale`` long.

    ``areas`` is (time, section), from the shut glottis to the open lips.
    """
    reflections = (areas[:, 1:] - areas[:, :-1]) / (areas[:, 1:] + areas[:, :-1])
    polynomial = np.zeros((len(areas), N_SECTIONS + 1), np.float32)
    polynomial[:, 0] = 1
    for order, reflection in enumerate([*reflections.T[..., None], _LIP_REFLECTION], 1):
        polynomial[:, 1 : order + 1] += reflection * polynomial[:, order - 1 :: -1]
    delay = _WALL_LOSS * np.exp(-2j * np.pi * frequencies * scale / RATE)
    powers = (delay ** np.arange(N_SECTIONS + 1)[:, None]).astype(np.complex64, order="C")
    return 1 / (polynomial @ powers.view(np.float32)).view(np.complex64)


def make_sound(
    positions: Array,
    voicing: Array,
    pressure: Array,
    speaker: Speaker,
    noise: float,
    rng: np.random.Generator,
) -> Array:
    """Return `HOP` samples of sound for each row of sensor positions, voicing and lung pressure."""
    areas, front_cavity, nasality = airway(positions)
    narrowest = areas[:, 8:].min(axis=1)
    openness = narrowest / (narrowest + 0.25)
    pressure = np.maximum(pressure, 0)
    vibration = 1 / (1 + np.exp(-8 * (voicing - 0.5)))
    nasality = nasality**2

    def level(values: Array) -> Array:
        return (pressure * values).astype(np.float32)[:, None]

    tube = tube_response(areas, speaker.scale)
    tilt = 1 / (1 + 1j * _FREQUENCIES / 500)
    tube /= np.linalg.norm(tube * tilt, axis=1, keepdims=True) / 12
    nose = _resonance(270, 3) + 0.12 * _resonance(1100 / speaker.scale, 5)
    nose += 0.08 * _resonance(2300 / speaker.scale, 8)
    voice = level(vibration * openness * (1 - 0.4 * nasality)) * tube * tilt
    voice += level(vibration * nasality) * 1.6 * nose
    voice += level(vibration * (1 - openness)) * 0.35 * _resonance(170, 2)

    # Turbulence peaks where air is forced through about 0.12 cm^2, and rings in front of it.
    jet = narrowest / 0.12 * np.exp(1 - narrowest / 0.12) * openness / 0.32
    jet *= (1 - 0.75 * vibration) * (1 - nasality) * np.minimum(front_cavity / 14, 1)
    ringing = (_SOUND_SPEED / 4 / speaker.scale / np.maximum(front_cavity, 12))[:, None]
    hiss = 0.3 * level(jet) * np.abs(_resonance(ringing.astype(np.float32), 3))
    breath = 0.05 + 0.12 * speaker.severity + 0.1 * (1 - vibration)
    hiss += level(breath * openness) * np.abs(tube) * np.abs(tilt) ** 0.5
    hiss += noise * 0.07 * (0.25 + np.abs(tilt))

    pulses = _pulses(len(areas), speaker, rng)
    turbulence = rng.standard_normal(len(pulses), np.float32)
    spectra = _spectra(pulses) * voice + _spectra(turbulence) * hiss
    pieces = np.fft.irfft(spectra).reshape(len(areas), 4, HOP)
    sound = np.zeros((len(areas) + 3, HOP), np.float32)
    for index in range(4):
        sound[index : index + len(areas)] += pieces[:, index]
    return np.tanh(0.08 * rng.lognormal(0, 0.15) * sound[1:-2].ravel())


def _resonance(centre: Array | float, sharpness: float) -> Array:
    """Return the response of a band-pass filter whose peak is 1."""
    ratio = _FREQUENCIES / centre
    return 1j * ratio / (sharpness * (1 - ratio**2) + 1j * ratio)


def _pulses(n_frames: int, speaker: Speaker, rng: np.random.Generator) -> Array:
    """Return glottal pulses of unit power, at a pitch that falls and wanders."""
    n_samples = (n_frames + 1) * HOP
    n_knots = 2 + n_samples * 5 // RATE
    wander = rng.normal(rng.normal(0, 0.04), 0.05, n_knots) + np.linspace(0.08, -0.08, n_knots)
    contour = np.interp(np.linspace(0, n_knots - 1, n_frames + 1), range(n_knots), wander)
    contour += rng.normal(0, 0.006 + 0.03 * speaker.severity, n_frames + 1)
    cycles = np.cumsum(speaker.pitch * np.exp(contour) * HOP / RATE)
    instants = np.interp(np.arange(1, cycles[-1]), cycles, np.arange(n_frames + 1) * HOP)
    pulses = np.zeros(n_samples, np.float32)
    pulses[instants.round().astype(int)] = np.sqrt(RATE / speaker.pitch)
    return pulses - pulses.mean()


def _spectra(source: Array) -> Array:
    return np.fft.rfft(sliding_window_view(source, 2 * HOP)[::HOP] * _WINDOW, _SIZE)
