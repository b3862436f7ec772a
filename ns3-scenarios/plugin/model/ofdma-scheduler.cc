// SPDX-License-Identifier: GPL-2.0-only
#include "ns3/multi-user-scheduler.h"

#include <functional>
#include <list>

// It keeps private the virtual methods that a subclass has to extend.
// CMakeLists.txt compiles this file alone, so that no other sees it changed.
#define private protected
#include "ns3/rr-multi-user-scheduler.h"
#undef private

using namespace ns3;

namespace netsel
{

/// ns-3's round-robin OFDMA scheduler, kept from the allocations on which ns-3 aborts.
class OfdmaScheduler : public RrMultiUserScheduler
{
  public:
    static TypeId GetTypeId()
    {
        static TypeId tid = TypeId("netsel::OfdmaScheduler")
                                .SetParent<RrMultiUserScheduler>()
                                .SetGroupName("Netsel")
                                .AddConstructor<OfdmaScheduler>();
        return tid;
    }

  private:
    TxFormat SelectTxFormat() override
    {
        // After a DSSS frame the rest of the TXOP is 22 MHz wide, which has no resource units.
        if (m_allowedWidth == MHz_u{22})
        {
            m_allowedWidth = MHz_u{20};
        }
        return RrMultiUserScheduler::SelectTxFormat();
    }

    /// Stations that answer one trigger must end together. ns-3 sizes each one's preamble by its
    /// own number of streams, so all get the same number.
    WifiTxVector GetTxVectorForUlMu(std::function<bool(const MasterInfo&)> canBeSolicited) override
    {
        WifiTxVector txVector = RrMultiUserScheduler::GetTxVectorForUlMu(canBeSolicited);
        uint8_t fewest = UINT8_MAX;
        for (const auto& [aid, user] : txVector.GetHeMuUserInfoMap())
        {
            fewest = std::min(fewest, user.nss);
        }
        for (auto& [aid, user] : txVector.GetHeMuUserInfoMap())
        {
            user.nss = fewest;
        }
        return txVector;
    }
};

NS_OBJECT_ENSURE_REGISTERED(OfdmaScheduler);

} // namespace netsel
