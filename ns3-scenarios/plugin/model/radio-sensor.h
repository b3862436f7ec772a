// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_RADIO_SENSOR_H
#define NETSEL_RADIO_SENSOR_H

#include "recent-log.h"

#include <cmath>

namespace netsel
{

/// NaN until it has a value.
struct Mean
{
    void Add(double value)
    {
        sum += value;
        ++count;
    }

    double Get() const
    {
        return count ? sum / count : NAN;
    }

    double sum{0};
    int64_t count{0};
};

/// What has become of a user's data in one direction.
struct LinkTally
{
    void NoteTransmission(uint8_t usedMcs, bool isRepeat)
    {
        mcs.Add(usedMcs);
        retransmissions += isRepeat;
    }

    Mean mcs; ///< Over all transmissions.
    int64_t retransmissions{0};
    Mean sinr; ///< As a ratio.
};

/// What one user can know of one network. It only listens, so it changes no packet. A subclass
/// for each kind of network connects it to ns-3. It must outlive the simulation.
class RadioSensor
{
  public:
    virtual ~RadioSensor() = default;

    /// The serving cell, counted in the order in which they were added. Negative without one.
    virtual int GetCell() const = 0;

    /// The share of the serving cell's busier direction that others have used, or NaN.
    double GetLoad(int64_t windowNs = SENSING_WINDOW_NS) const;
    double GetLoadOneWay(bool uplink, int64_t windowNs) const;
    /// Of what the cell sends to all its terminals. NaN if none of that was heard.
    double GetSinrDb(int64_t windowNs = SENSING_WINDOW_NS) const;

    /// Follow the user's own data from now on, which only a trace needs.
    virtual void StartTallies() = 0;
    /// Since the last call.
    LinkTally TakeTally(bool uplink);
    /// The user's data that waits at the sender.
    virtual uint32_t GetQueuedBytes(bool uplink) const = 0;

  protected:
    virtual double DoGetLoad(size_t cell, bool uplink, int64_t fromNs, int64_t untilNs) const = 0;
    void NoteReferenceSinr(double ratio);

    LinkTally m_tallies[2]; ///< Downlink, then uplink.

  private:
    struct Sample
    {
        int64_t endNs;
        double sinr;
    };

    RecentLog<Sample> m_samples;
};

} // namespace netsel

#endif
