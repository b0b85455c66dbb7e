import copy
import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.special import logit
from prereqflow.methods.mastery.model import *
from prereqflow.methods.mastery.kernels import *
import os
def env(n,d): return float(os.environ.get(n,d))
WIDTH=32
MOM=env('MOM',.7); TSD=env('TSD',1.5); ASD=env('ASD',.7); K0=env('K0',1.0)

def find_topics(cov):
    K=len(cov); off=~np.eye(K,dtype=bool)
    if K<4: return np.zeros(K,int), np.zeros(K), np.full(K,.7)
    l=np.full(K,.6)
    for _ in range(30): l=np.clip(.5*l+.5*((cov*off)@l)/(off@l**2),.05,.95)
    res=cov-np.outer(l,l)
    topic=fcluster(linkage(2-res[np.triu_indices(K,1)],'average'),2,'distance')-1
    same=(topic[:,None]==topic)&off; other=topic[:,None]!=topic
    between=np.clip(cov[other].mean() if other.any() else l.mean()**2,0.02,.8)
    within=np.clip(np.where(same.any(1),(cov*same).sum(1)/np.maximum(same.sum(1),1),between),between,.85)
    return topic,np.sqrt((within-between)/(1-within)),np.sqrt(between/(1-within))

class Chain:
    def __init__(s,cohort,fit,required,rng):
        s.rng=rng; s.r=by_exercise(cohort); K,D,N=cohort.n_skills,cohort.n_students,cohort.n_exercises
        s.own=[np.flatnonzero(cohort.q[:,k]) for k in range(K)]
        topic,c,a=find_topics(fit.covariance)
        s.count=np.bincount(cohort.exercise); tot=np.bincount(cohort.exercise,cohort.score)
        s.partial=np.bincount(cohort.exercise,cohort.score*(1-cohort.score))
        mean=(tot@cohort.q+1)/(s.count@cohort.q+2)
        b=logit(np.clip((mean-.1)/.7,.1,.9))
        s.m=Model(required.copy(),topic,np.c_[b,1.8*a,1.8*c],np.tile([logit(mean.mean())*.5,3.],(N,1)),np.ones(N),np.array([K0,.3,.1]))
        s.free=np.bincount(topic)[topic]>1 if topic.max()>0 else np.zeros(K,bool)
        s.m.skills[:,2]*=s.free
        s.required=required
        g=fit.means.mean(1); g=g/(g.std()+1e-9)
        ab=(.8*g[:,None]+.6*rng.standard_normal((D,WIDTH))).astype(single)
        lv=np.stack([np.digitize(2.5*fit.means[:,k,None]+b[k]+1.5*rng.standard_normal((D,WIDTH)),[-K0,0,K0]).astype(np.uint8) for k in range(K)])
        s.p=Particles(lv,ab,rng.standard_normal((topic.max()+1,D,WIDTH),dtype=single))
        s.v=[0,0,0]; s.esd=np.array([.7,.7])
    def args(s,k): return s.m.skills[k],single(s.m.shared[SPREAD]),s.p.ability.ravel(),s.p.aptitude[s.m.topic[k]].ravel()
    def evidence(s,k):
        m,p=s.m,s.p
        e=response_evidence(s.r,k,s.own[k],m.exercises,m.weight,single(m.shared[BLEND]),single(m.shared[DIRECT]),p.levels,p.ability)
        for c in np.flatnonzero(m.parents[k]):
            o=m.parents[:,c].copy(); o[k]=False
            add_child(e,p.levels[c].ravel(),p.cap(o).ravel(),*s.args(c))
        cap=p.cap(m.parents[:,k]).ravel()
        normalise(e,cap,*s.args(k))
        return e,cap
    def prior(s,k):
        return np.array([0,s.m.skills[:,1].mean(),0]),np.array([1/9,1/ASD**2,1/TSD**2 if s.free[k] else 1e9])
    def sweep(s):
        m,p,rng=s.m,s.p,s.rng; K=len(m.topic); M=p.ability.size
        step=np.zeros((K,3)); gk=hk=0; caps=[]
        for k in range(K):
            e,cap=s.evidence(k)
            sc=draw_levels(e,cap,*s.args(k),rng.random(M,dtype=single),p.levels[k].ravel())
            g=sc.sum(1)/WIDTH; H=np.einsum('im,jm->ij',sc,sc)/WIDTH
            mu,pr=s.prior(k)
            step[k]=np.linalg.solve(H[:3,:3]+np.diag(pr+.5),g[:3]-pr*(m.skills[k]-mu)); gk+=g[3]; hk+=H[3,3]
        caps=[p.cap(m.parents[:,k]).ravel() for k in range(K)]
        for t in np.unique(m.topic[s.free]):
            ks=np.flatnonzero(m.topic==t); u=p.aptitude[t]
            new=u+single(3.5/np.sqrt(1+.15*(m.skills[ks,2]**2).sum()))*(2*rng.random(u.shape,dtype=single)-1)
            odds=np.exp((u*u-new*new)/2).ravel()
            for k in ks: weigh_move(odds,p.levels[k].ravel(),caps[k],*s.args(k),p.ability.ravel(),new.ravel())
            u+=(new-u)*(rng.random(M,dtype=single)<odds).reshape(u.shape)
        u=p.ability
        new=u+single(3.5/np.sqrt(1+.13*(m.skills[:,1]**2).sum()+.18*m.shared[DIRECT]**2*(s.count@m.weight)/len(u)))*(2*rng.random(u.shape,dtype=single)-1)
        sums,change=exercise_statistics(s.r,m.exercises,m.weight,single(m.shared[BLEND]),single(m.shared[DIRECT]),p.levels,u,new)
        odds=np.exp(np.clip(change+(u*u-new*new)/2,-50,50)).ravel()
        for k in range(K): weigh_move(odds,p.levels[k].ravel(),caps[k],*s.args(k),new.ravel(),p.aptitude[m.topic[k]].ravel())
        u+=(new-u)*(rng.random(M,dtype=single)<odds).reshape(u.shape)
        w=sums*m.weight[:,None]
        dev=m.exercises-m.exercises.mean(0); pr=1/s.esd**2
        H=np.empty((len(w),2,2)); H[:,0,0]=w[:,4]; H[:,1,1]=w[:,5]; H[:,0,1]=H[:,1,0]=w[:,8]
        V=np.linalg.inv(H+np.diag(pr))
        es=np.einsum('nij,nj->ni',V,w[:,:2]-pr*dev)
        s.esd=np.sqrt(np.maximum((dev**2).mean(0)+1.5*np.diagonal(V,axis1=1,axis2=2).mean(0),.3**2)).clip(0,[2,1.2])
        t=w.sum(0)
        sh=np.array([gk/(hk+1),t[2]/(t[6]+1),t[3]/(t[7]+1)])
        for i,(x,d) in enumerate(((m.skills,step),(m.exercises,es),(m.shared,sh))):
            s.v[i]=MOM*s.v[i]+np.clip(d*env('LR',.8),-.5,.5); x+=s.v[i]
        np.clip(m.shared,[.05,0,0],[6,1,3],out=m.shared)
        np.clip(m.skills,[-8,0,0],[8,8,8],out=m.skills)
        np.clip(m.exercises,[-8,.3],[8,10],out=m.exercises)
        k=20/s.count.sum()
        m.weight[:]=np.minimum(1+(s.partial+k*s.partial.sum())/(sums[:,9]+k*sums[:,9].sum()+1e-9),8)
    def fit(s,k,e,parents,theta):
        m,p=s.m,s.p; mask=np.zeros(len(m.topic),bool); mask[list(parents)]=True; cap=p.cap(mask)
        mu,pr=s.prior(k); best=-np.inf; bt=theta
        for it in range(8):
            o=likelihood_ratios(e,cap,theta,single(m.shared[SPREAD]),p.ability,p.aptitude[m.topic[k]]).astype(float)
            o[2:]/=o[0]
            val=np.log(o[0]).sum()+(o[1]/o[0]**2-1).sum()/(2*WIDTH-2)-pr@(theta-mu)**2/2
            if val<best: st=st/2; theta=bt+st; continue
            g=o[2:].sum(1)-pr*(theta-mu); st=np.linalg.solve(o[2:]@o[2:].T+np.diag(pr),g)
            if theta[2]+st[2]<0 and theta[2]<=0:
                st[2]=0; st[:2]=np.linalg.solve(o[2:4]@o[2:4].T+np.diag(pr[:2]),g[:2])
            best,bt=val,theta
            if g@st<.2: return val+g@st/2,theta
            st/=max(1,abs(st).max()/2); st[2]=max(st[2],-theta[2]); theta=theta+st
        return best,bt
    def survey(s):
        """for each skill dict parents -> (score, theta)"""
        m,p=s.m,s.p; K=len(m.topic); reach=closure(m.parents); out=[]
        t=p.ability.ravel(); L=p.levels.reshape(K,-1).astype(single); L-=L.mean(1,keepdims=True)
        for k in range(K):
            L[k]-=t*(L[k]@t/(t@t))
            u=p.aptitude[m.topic[k]].ravel()
            L[k]/=L[k].std()+1e-6
        for k in range(K):
            e,cap=s.evidence(k)
            sc=draw_levels(e,cap,*s.args(k),t,np.empty_like(cap))[0]
            z=L@sc
            cur=frozenset(np.flatnonzero(m.parents[:,k]).tolist())
            c=[j for j in np.argsort(-z).tolist() if j!=k and not reach[k,j] and j not in cur and not reach[j,list(cur)].any()][:int(env('NC',4))]
            e=e.reshape(LEVELS,-1,WIDTH); res={cur:s.fit(k,e,cur,m.skills[k].copy())}
            th=res[cur][1]
            if len(cur)<4:
              for j in c: res[cur|{j}]=s.fit(k,e,cur|{j},th)
            for i in cur:
                if s.required[i,k]: continue
                res[cur-{i}]=s.fit(k,e,cur-{i},th)
                near=sorted(c,key=lambda j:-res.get(cur|{j},(0,))[0])[:1]+np.flatnonzero(m.parents[:,i]).tolist()
                for j in near:
                    if cur-{i}|{j} not in res: res[cur-{i}|{j}]=s.fit(k,e,cur-{i}|{j},th)
            base=res[cur][0]
            out.append({P:(v-base,th) for P,(v,th) in res.items()})
        return out
    def improve(s,sv,pen):
        m=s.m; moves=[]
        for k,res in enumerate(sv):
            n=m.parents[:,k].sum()
            moves+=[(v-pen*(len(P)-n),k,P,th) for P,(v,th) in res.items()]
        done=set(); gain=0
        for g,k,P,th in sorted(moves,key=lambda x:-x[0]):
            if g<.3: break
            if k in done or closure(m.parents)[k,list(P)].any(): continue
            m.parents[:,k]=False; m.parents[list(P),k]=True; m.skills[k]=th; s.v[0][k]=0; done.add(k); gain=max(gain,g)
        return gain

def closure(A):
    R=A.copy()
    for j in np.flatnonzero(A.any(0)&A.any(1)): R[R[:,j]]|=R[j]
    return R

def run(cohort,fit,required,log=lambda *a:0):
    c=Chain(cohort,fit,required,np.random.default_rng(0)); K=cohort.n_skills
    for i in range(int(env('WARM',40))):
        c.sweep()
        if i%10==0: log(i,c.m.shared.round(2),c.m.exercises.mean(0).round(2),c.esd.round(2))
    c2=copy.deepcopy(c); c2.free[:]=False; c2.m.skills[:,2]=0
    outs=[]
    for ch,pen in ((c,env('PEN1',1.5)),(c2,env('PEN2',2.5))):
        for r in range(int(env('ROUNDS',8))):
            for _ in range(int(env('GAP',10))): ch.sweep()
            g=ch.improve(ch.survey(),pen)
            log(r,round(g,1),ch.m.parents.sum(),ch.m.shared.round(2),ch.m.exercises.mean(0).round(2),ch.m.skills.mean(0).round(2))
        for _ in range(10): ch.sweep()
        outs.append((ch,ch.survey()))
    return outs
