// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_CAPTURES_H
#define NETSEL_CAPTURES_H

#include "ns3/net-device.h"

#include <fstream>
#include <map>
#include <memory>

namespace ns3
{
class Ipv4Header;
class PcapFileWrapper;
} // namespace ns3

namespace netsel
{

class PacketTrace;
class RadioSensor;
class RadioTrace;

/// The files that one simulator process writes for `--trace`. It must outlive the simulation.
class Captures
{
  public:
    Captures();
    ~Captures();

    PacketTrace* OpenPackets(const std::string& path);
    void OpenRadio(const std::string& path, int64_t fromUs, int64_t stepUs);
    void AddToRadio(RadioSensor* sensor, uint32_t user, uint32_t network);
    /// For the flows' packets on one of a terminal's devices.
    void OpenPcap(ns3::Ptr<ns3::NetDevice> device, const std::string& path);

    /// Null unless packets are traced.
    PacketTrace* GetPackets() const;
    void WritePcap(const ns3::NetDevice* device,
                   const ns3::Ipv4Header& header,
                   ns3::Ptr<const ns3::Packet> packet);

    /// Write no more. A forked copy calls this so as to leave its parent's files alone.
    void Mute();
    /// Returns whether everything was written.
    bool Close();

  private:
    std::ofstream m_packetRows;
    std::ofstream m_radioRows;
    std::unique_ptr<PacketTrace> m_packets;
    std::unique_ptr<RadioTrace> m_radio;
    std::map<const ns3::NetDevice*, ns3::Ptr<ns3::PcapFileWrapper>> m_pcaps;
    bool m_muted{false};
};

} // namespace netsel

#endif
