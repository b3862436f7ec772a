// SPDX-License-Identifier: GPL-2.0-only
#include "lte-cell-helper.h"

#include "../model/backlog.h"
#include "../model/foreign-cell-filter.h"
#include "../model/grant-shaper.h"
#include "../model/lean-terminal-group.h"
#include "../model/lte-bearer.h"

#include "ns3/component-carrier-enb.h"
#include "ns3/ff-mac-scheduler.h"
#include "ns3/lte-enb-mac.h"
#include "ns3/lte-enb-net-device.h"
#include "ns3/lte-rlc-header.h"
#include "ns3/lte-rlc-tag.h"
#include "ns3/lte-rlc-um.h"
#include "ns3/lte-ue-net-device.h"
#include "ns3/node.h"
#include "ns3/simulator.h"
#include "ns3/spectrum-channel.h"
#include "ns3/uinteger.h"

using namespace ns3;

namespace netsel
{
namespace
{

/// Watches one direction of an unacknowledged-mode bearer.
class WindowKeeper : public SimpleRefCount<WindowKeeper>
{
  public:
    WindowKeeper(LteMacSapUser* receiver, uint32_t receiverNode)
        : m_receiver(receiver),
          m_receiverNode(receiverNode)
    {
    }

    void NoteSent(uint16_t rnti, uint8_t lcid, uint32_t /* bytes */)
    {
        if (++m_sent - m_sentWhenHeard < MAX_UNHEARD_PDUS)
        {
            return;
        }
        // The middle of a packet whose start was lost: the receiver notes its number and drops it.
        LteRlcHeader header;
        header.SetSequenceNumber(SequenceNumber10((m_sent - MAX_PDUS_IN_HARQ) % 1024));
        header.SetFramingInfo(LteRlcHeader::NO_FIRST_BYTE | LteRlcHeader::NO_LAST_BYTE);
        header.PushExtensionBit(LteRlcHeader::DATA_FIELD_FOLLOWS);
        auto pdu = Create<Packet>(1);
        pdu->AddHeader(header);
        pdu->AddByteTag(RlcTag(Simulator::Now()));
        Simulator::ScheduleWithContext(m_receiverNode,
                                       Time(0),
                                       &LteMacSapUser::ReceivePdu,
                                       m_receiver,
                                       LteMacSapUser::ReceivePduParameters(pdu, rnti, lcid));
    }

    void NoteHeard(uint16_t, uint8_t, uint32_t, uint64_t)
    {
        m_sentWhenHeard = m_sent;
    }

  private:
    // Together below the window of 512.
    static constexpr uint64_t MAX_UNHEARD_PDUS = 350;
    static constexpr uint64_t MAX_PDUS_IN_HARQ = 100;

    LteMacSapUser* m_receiver;
    uint32_t m_receiverNode;
    uint64_t m_sent{0};
    uint64_t m_sentWhenHeard{0};
};

Ptr<ComponentCarrierEnb>
GetCarrier(Ptr<NetDevice> cell)
{
    return DynamicCast<ComponentCarrierEnb>(DynamicCast<LteEnbNetDevice>(cell)->GetCcMap().at(0));
}

} // namespace

bool
PrepareBearer(Ptr<NetDevice> cell, Ptr<NetDevice> terminal, uint32_t bufferBytes)
{
    const auto& terminalDevice = *DynamicCast<LteUeNetDevice>(terminal);
    const auto bearer = GetTerminalBearer(terminalDevice);
    if (!bearer)
    {
        return false;
    }
    auto terminalRlc = bearer->m_rlc;
    auto cellRlc = GetCellBearer(*DynamicCast<LteEnbNetDevice>(cell), terminalDevice)->m_rlc;
    for (auto [sender, receiver] : {std::pair{cellRlc, terminalRlc}, {terminalRlc, cellRlc}})
    {
        sender->SetAttribute("MaxTxBufferSize", UintegerValue(bufferBytes));
        if (DynamicCast<LteRlcUm>(sender))
        {
            const uint32_t node = (receiver == cellRlc ? cell : terminal)->GetNode()->GetId();
            auto keeper = Create<WindowKeeper>(receiver->GetLteMacSapUser(), node);
            sender->TraceConnectWithoutContext("TxPDU",
                                               MakeCallback(&WindowKeeper::NoteSent, keeper));
            receiver->TraceConnectWithoutContext("RxPDU",
                                                 MakeCallback(&WindowKeeper::NoteHeard, keeper));
        }
    }
    auto backlog = CreateObject<Backlog>();
    backlog->drop = [down = PeekPointer(cellRlc), up = PeekPointer(terminalRlc)] {
        DropWaitingPackets(*down);
        DropWaitingPackets(*up);
    };
    terminal->AggregateObject(backlog);
    return true;
}

void
ShapeGrants(Ptr<NetDevice> cell)
{
    auto carrier = GetCarrier(cell);
    auto mac = carrier->GetMac();
    auto scheduler = carrier->GetFfMacScheduler();
    // The downlink goes out in whole groups of blocks, whose size grows with the bandwidth.
    const uint32_t blocks = carrier->GetDlBandwidth();
    const uint32_t groupSize = 1 + (blocks > 10) + (blocks > 26) + (blocks > 63);
    auto shaper = CreateObject<GrantShaper>(scheduler->GetFfMacSchedSapProvider(),
                                            mac->GetFfMacSchedSapUser(),
                                            blocks / groupSize,
                                            carrier->GetUlBandwidth());
    mac->SetFfMacSchedSapProvider(PeekPointer(shaper));
    scheduler->SetFfMacSchedSapUser(PeekPointer(shaper));
    mac->AggregateObject(shaper); // Which keeps it alive.
}

void
ShortlistTerminals(Ptr<NetDevice> cell)
{
    auto carrier = GetCarrier(cell);
    if (auto scheduler = DynamicCast<PfFfMacScheduler>(carrier->GetFfMacScheduler()))
    {
        auto shortlist = CreateObject<FairShortlist>(scheduler, carrier->GetDlBandwidth());
        carrier->GetMac()->GetObject<GrantShaper>()->SetShortlist(shortlist);
    }
}

void
MakeLean(Ptr<NetDevice> cell, Ptr<NetDevice> terminal)
{
    auto group = cell->GetObject<LeanTerminalGroup>();
    if (!group)
    {
        group = CreateObject<LeanTerminalGroup>(DynamicCast<LteEnbNetDevice>(cell));
        cell->AggregateObject(group);
    }
    group->Add(DynamicCast<LteUeNetDevice>(terminal)->GetPhy());
}

void
FilterForeignCells(Ptr<Channel> channel, double attachEndS)
{
    auto filter = CreateObject<ForeignCellFilter>(Seconds(attachEndS));
    DynamicCast<SpectrumChannel>(channel)->AddSpectrumTransmitFilter(filter);
}

} // namespace netsel
