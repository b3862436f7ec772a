// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_WIFI_SENSOR_H
#define NETSEL_WIFI_SENSOR_H

#include "airtime-meter.h"
#include "radio-sensor.h"

namespace ns3
{
class StaWifiMac;
}

namespace netsel
{

/// The load is the airtime that the access point finds busy, and the SINR is that of its beacons.
class WifiSensor : public RadioSensor
{
  public:
    explicit WifiSensor(ns3::Ptr<ns3::NetDevice> station);
    void AddCell(const AirtimeMeter* cell);

    int GetCell() const override;
    void StartTallies() override;
    uint32_t GetQueuedBytes(bool uplink) const override;

  private:
    double DoGetLoad(size_t cell, bool uplink, int64_t fromNs, int64_t untilNs) const override;
    void Tally(ns3::WifiPhy& sender, ns3::WifiPhy& receiver, bool uplink);

    ns3::StaWifiMac& m_station;
    std::vector<const AirtimeMeter*> m_cells;
};

} // namespace netsel

#endif
