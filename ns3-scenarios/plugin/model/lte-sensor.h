// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_LTE_SENSOR_H
#define NETSEL_LTE_SENSOR_H

#include "radio-sensor.h"

#include "ns3/net-device.h"

namespace ns3
{
class LteEnbNetDevice;
class LteSpectrumPhy;
class LteUeNetDevice;
} // namespace ns3

namespace netsel
{

/// The load is the share of resource blocks granted, and the SINR is that of the reference signals.
class LteSensor : public RadioSensor
{
  public:
    explicit LteSensor(ns3::Ptr<ns3::NetDevice> terminal);
    /// Its grants must be shaped.
    void AddCell(ns3::Ptr<ns3::NetDevice> cell);

    int GetCell() const override;
    void StartTallies() override;
    uint32_t GetQueuedBytes(bool uplink) const override;

  private:
    double DoGetLoad(size_t cell, bool uplink, int64_t fromNs, int64_t untilNs) const override;
    void SampleReferenceSignals();
    bool IsOwn(uint16_t cellId, uint16_t rnti) const;
    void TallyTransmissions(ns3::Object& sender, bool uplink);
    void TallySinr(ns3::LteSpectrumPhy& receiver, bool uplink);

    ns3::LteUeNetDevice& m_terminal;
    std::vector<ns3::LteEnbNetDevice*> m_cells;
};

} // namespace netsel

#endif
