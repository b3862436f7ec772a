// SPDX-License-Identifier: GPL-2.0-only
#include "radio-sensor.h"

#include <utility>

namespace netsel
{

double
RadioSensor::GetLoad(int64_t windowNs) const
{
    return std::fmax(GetLoadOneWay(false, windowNs), GetLoadOneWay(true, windowNs));
}

double
RadioSensor::GetLoadOneWay(bool uplink, int64_t windowNs) const
{
    const int cell = GetCell();
    return cell < 0 ? NAN : DoGetLoad(cell, uplink, GetNowNs() - windowNs, GetNowNs());
}

double
RadioSensor::GetSinrDb(int64_t windowNs) const
{
    const int64_t nowNs = GetNowNs();
    Mean sinr;
    for (const Sample& sample : m_samples)
    {
        if (nowNs - windowNs <= sample.endNs && sample.endNs < nowNs)
        {
            sinr.Add(sample.sinr);
        }
    }
    return 10 * std::log10(sinr.Get());
}

LinkTally
RadioSensor::TakeTally(bool uplink)
{
    return std::exchange(m_tallies[uplink], {});
}

void
RadioSensor::NoteReferenceSinr(double ratio)
{
    m_samples.Add(GetNowNs(), {GetNowNs(), ratio});
}

} // namespace netsel
