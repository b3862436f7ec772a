// SPDX-License-Identifier: GPL-2.0-only
#include "timed-draws.h"

#include "ns3/simulator.h"

using namespace ns3;

namespace netsel
{

TimedDraws::TimedDraws(Ptr<UniformRandomVariable> source)
    : m_key(source->GetInteger(0, INT32_MAX))
{
    m_key = m_key << 33 | source->GetInteger(0, INT32_MAX);
}

double
TimedDraws::GetValueAt(Time time) const
{
    // SplitMix64 (Steele, Lea and Flood, 2014), with the nanosecond as its counter.
    uint64_t bits = m_key + time.GetTimeStep() * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    bits ^= bits >> 31;
    return ((bits >> 12) + 0.5) * 0x1p-52;
}

double
TimedDraws::GetValue()
{
    return GetValueAt(Simulator::Now());
}

} // namespace netsel
