// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_RADIO_TRACE_H
#define NETSEL_RADIO_TRACE_H

#include "radio-sensor.h"

#include <ostream>
#include <vector>

namespace netsel
{

/// Writes a CSV row for each sensor at every step, about the step that has just ended.
class RadioTrace
{
  public:
    /// The first step starts at `fromUs`.
    RadioTrace(std::ostream& rows, int64_t fromUs, int64_t stepUs);
    void Add(RadioSensor* sensor, uint32_t user, uint32_t network);
    /// Write the step that ends now, if the simulation has halted just before it.
    void Finish();

  private:
    struct Link
    {
        RadioSensor* sensor;
        uint32_t user;
        uint32_t network;
    };

    void Start();
    void WriteStep();

    std::ostream& m_rows;
    const ns3::Time m_step;
    std::vector<Link> m_links;
    ns3::EventId m_stepEnd;
};

} // namespace netsel

#endif
